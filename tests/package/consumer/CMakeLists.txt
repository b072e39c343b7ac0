cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(TILEWAVE_URL)
  include(FetchContent)
  FetchContent_Declare(tilewave GIT_REPOSITORY ${TILEWAVE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tilewave)
else()
  find_package(tilewave 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE tilewave::tilewave)

if(TARGET tilewave::static)
  add_executable(static_consumer main.cpp)
  target_link_libraries(static_consumer PRIVATE tilewave::static)
endif()
