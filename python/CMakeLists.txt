find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# build/python is the package as Python imports it, with links to the sources.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tilewave)
# Through a link to the folder, the links below would replace the sources.
if(IS_SYMLINK ${package}/dask)
  file(REMOVE ${package}/dask)
endif()
file(MAKE_DIRECTORY ${package}/dask)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilewave
  tilewave/*.py* tilewave/dask/*.py tilewave/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilewave/${module} ${package}/${module} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(tilewave_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tilewave ${sources})
set_target_properties(tilewave_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(tilewave_python PRIVATE tilewave)
# Other modules in the process have their own CUDA runtime, and perhaps their own Tilewave.
target_link_options(tilewave_python PRIVATE LINKER:--exclude-libs,ALL)
# nanobind's own sources are not held to this project's warnings.
target_compile_options(nanobind-static PRIVATE -w)

# Type checkers cannot see what the package makes on import, so they get it written out.
# The script lies beside the package and so finds it, and pip's own PYTHONPATH stays as it is.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${CMAKE_CURRENT_BINARY_DIR}/write_stubs.py SYMBOLIC)
set(stubs ${package}/__init__.pyi)
list(TRANSFORM modules PREPEND tilewave/)
add_custom_command(OUTPUT ${stubs}
  COMMAND ${Python_EXECUTABLE} -B -m write_stubs
  DEPENDS tilewave_python write_stubs.py ${modules} VERBATIM)
add_custom_target(tilewave_stubs ALL DEPENDS ${stubs})

if(SKBUILD)
  install(FILES ${package}/__init__.pyi DESTINATION tilewave COMPONENT python)
  install(TARGETS tilewave_python LIBRARY DESTINATION tilewave COMPONENT python)
  install(TARGETS tilewave_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
