# One static library a layer, so that a test of one layer builds only what lies below it.
function(tilewave_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
endfunction()

tilewave_layer(tilewave_core core/*.cpp)
target_link_libraries(tilewave_core PUBLIC fmt::fmt Threads::Threads)
target_compile_definitions(tilewave_core PUBLIC TILEWAVE_HAS_CUDA=$<BOOL:${TILEWAVE_HAS_CUDA}>)
set_source_files_properties(core/text.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_VERSION="${PROJECT_VERSION}")

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/io/CMakeLists.txt)
  add_subdirectory(io)
endif()
