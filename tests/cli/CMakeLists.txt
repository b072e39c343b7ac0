# These run the real program, as a user's shell would, and link nothing of it.
tilewave_test(test_command SOURCES *.cpp)
tilewave_join(test_command)
add_dependencies(test_command tilewave_command)

add_dependencies(test_command tilewave-reference)
add_test(NAME reference_is_up_to_date WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND sh -c "\"$0\" include/tilewave | diff docs/reference.md - || ! echo 'Run make docs.'" $<TARGET_FILE:tilewave-reference>)
