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

set(libraries tilewave_shared)
if(TILEWAVE_STATIC)
  # One object, since a linker would leave the operations, which nothing refers to, in an archive.
  set(objects "")
  foreach(layer tilewave tilewave_operations tilewave_core tilewave_io tilewave_cpu tilewave_gpu)
    list(APPEND objects $<TARGET_OBJECTS:${layer}>)
  endforeach()
  add_custom_command(OUTPUT tilewave.o COMMAND ${CMAKE_LINKER} -r -o tilewave.o ${objects}
    DEPENDS ${objects} tilewave COMMAND_EXPAND_LISTS)
  add_library(tilewave_static STATIC ${PROJECT_BINARY_DIR}/tilewave.o)
  add_library(tilewave::static ALIAS tilewave_static)
  target_compile_features(tilewave_static INTERFACE cxx_std_20)
  target_include_directories(tilewave_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  get_target_property(codec_libraries PkgConfig::codecs INTERFACE_LINK_LIBRARIES)
  target_link_libraries(tilewave_static INTERFACE ${codec_libraries} -lfmt -lpugixml ${UNISTRING_LIBRARY} -ldl -pthread)
  if(TILEWAVE_HAS_CUDA)
    target_link_libraries(tilewave_static INTERFACE ${CUDA_cudart_static_LIBRARY} -lrt)
  endif()
  set_target_properties(tilewave_static PROPERTIES OUTPUT_NAME tilewave EXPORT_NAME static LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  list(APPEND libraries tilewave_static)
  add_dependencies(tilewave_shared tilewave_static)
endif()

if(NOT TILEWAVE_INSTALL)
  return()
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilewave)
install(TARGETS ${libraries} EXPORT tilewave INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS tilewave_command)
install(DIRECTORY include/tilewave TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# A user needs none of the library's dependencies to build, so the targets are all there is to configure.
install(EXPORT tilewave NAMESPACE tilewave:: FILE tilewave-targets.cmake DESTINATION ${package_folder})
file(CONFIGURE OUTPUT tilewave-config.cmake @ONLY CONTENT "include(\"\${CMAKE_CURRENT_LIST_DIR}/tilewave-targets.cmake\")\n")
# A program for an earlier version still builds.
write_basic_package_version_file(tilewave-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tilewave-config.cmake ${PROJECT_BINARY_DIR}/tilewave-config-version.cmake
  DESTINATION ${package_folder})

# Its paths are relative, so that the installed folder may be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE headers)
file(CONFIGURE OUTPUT tilewave.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@headers@

Name: Tilewave
Description: Array primitives and image operations for the CPU and GPUs. It needs C++20.
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -ltilewave
]])
install(FILES ${PROJECT_BINARY_DIR}/tilewave.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
