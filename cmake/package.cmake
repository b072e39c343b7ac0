# The library that other projects link, and its installation.

# It is linked from the layers' own objects, so nothing compiles twice.
add_library(tilewave_shared SHARED)
add_library(tilewave::tilewave ALIAS tilewave_shared)
foreach(layer tilewave tilewave_core tilewave_io tilewave_cpu tilewave_gpu)
  target_sources(tilewave_shared PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(tilewave_shared PRIVATE tilewave)
target_link_options(tilewave_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
target_compile_features(tilewave_shared INTERFACE cxx_std_20)
target_include_directories(tilewave_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Structs of options grow at their end, so each minor version has a binary interface of its own.
set_target_properties(tilewave_shared PROPERTIES
  OUTPUT_NAME tilewave EXPORT_NAME tilewave LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

if(NOT TILEWAVE_INSTALL)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilewave)
install(TARGETS tilewave_shared EXPORT tilewave INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tilewave_command)
install(DIRECTORY include/tilewave TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# A user needs none of the library's dependencies to build, so the targets are all there is to configure.
install(EXPORT tilewave NAMESPACE tilewave:: FILE tilewave-targets.cmake DESTINATION ${package_folder})
file(CONFIGURE OUTPUT tilewave-config.cmake @ONLY CONTENT "include(\"\${CMAKE_CURRENT_LIST_DIR}/tilewave-targets.cmake\")\n")
write_basic_package_version_file(tilewave-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tilewave-config.cmake ${PROJECT_BINARY_DIR}/tilewave-config-version.cmake
  DESTINATION ${package_folder})
