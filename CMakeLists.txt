cmake_minimum_required(VERSION 3.22)
project(tilewave VERSION 0.1.0 LANGUAGES CXX)

option(TILEWAVE_CUDA "Build the GPU kernels if nvcc is found" ON)
option(TILEWAVE_TESTS "Build the tests" OFF)
option(TILEWAVE_BENCH "Build the benchmark" OFF)
option(TILEWAVE_WERROR "Treat warnings as errors" OFF)
set(TILEWAVE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/cuda.cmake)

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)
add_subdirectory(cli)
if(TILEWAVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TILEWAVE_BENCH)
  add_subdirectory(bench)
endif()
