# These run the real program, as a user's shell would, and link nothing of it.
tilewave_test(test_command SOURCES *.cpp)
add_dependencies(test_command tilewave_command)
