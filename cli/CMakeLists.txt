file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /step_text.cpp$)
add_library(tilewave_step_text STATIC step_text.cpp)
target_link_libraries(tilewave_step_text PUBLIC tilewave fmt::fmt)
add_executable(tilewave_command ${sources})
set_target_properties(tilewave_command PROPERTIES OUTPUT_NAME tilewave)
target_link_libraries(tilewave_command PRIVATE tilewave_step_text)
tilewave_join(tilewave_command)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(tilewave-reference EXCLUDE_FROM_ALL reference/main.cpp)
  target_link_libraries(tilewave-reference PRIVATE tilewave_step_text)
  add_custom_target(docs
    COMMAND tilewave-reference ${PROJECT_SOURCE_DIR}/include/tilewave >reference.md
    COMMAND ${CMAKE_COMMAND} -E copy reference.md ${PROJECT_SOURCE_DIR}/docs/reference.md)
endif()
