# One static library a layer, so that a test of one layer builds only what lies below it.
function(tilewave_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
endfunction()

find_library(UNISTRING_LIBRARY unistring REQUIRED)
find_path(UNISTRING_INCLUDE_DIR uniconv.h REQUIRED)
tilewave_layer(tilewave_core core/*.cpp)
target_link_libraries(tilewave_core PUBLIC fmt::fmt Threads::Threads PRIVATE ${UNISTRING_LIBRARY})
target_include_directories(tilewave_core SYSTEM PRIVATE ${UNISTRING_INCLUDE_DIR})
target_compile_definitions(tilewave_core PUBLIC TILEWAVE_HAS_CUDA=$<BOOL:${TILEWAVE_HAS_CUDA}>)
set_source_files_properties(core/text.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_VERSION="${PROJECT_VERSION}")
tilewave_join(tilewave_core)

add_subdirectory(io)

find_package(PkgConfig REQUIRED)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
tilewave_layer(tilewave_cpu cpu/*.cpp)
target_link_libraries(tilewave_cpu PUBLIC tilewave_core PRIVATE PkgConfig::highway)
# Nothing reads the floating-point flags, and saying so lets the compiler turn branches into vector selects.
target_compile_options(tilewave_cpu PRIVATE -fopenmp-simd -fno-trapping-math
  $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic;--param=vect-epilogues-nomask=0;-Wno-maybe-uninitialized;-Wno-psabi>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT TILEWAVE_SANITIZE)
  # Without this, GCC copies a table of 2 KiB to the stack for each vector of 64-bit keys that Highway partitions. With
  # it, AddressSanitizer takes that table for a local that has gone out of scope.
  set_source_files_properties(cpu/quicksort.cpp PROPERTIES COMPILE_OPTIONS -fmerge-all-constants)
  # Their loops test an option for each element, and use vectors only once those tests are moved out.
  set_source_files_properties(cpu/each_voxel.cpp cpu/sort.cpp PROPERTIES COMPILE_OPTIONS -funswitch-loops)
endif()
# Unless its helpers are inlined, a kernel is too slow to test.
target_compile_options(tilewave_cpu PRIVATE $<$<CONFIG:Sanitize>:-O1>)
# The kernels use only Highway's headers, and its shared library is slow to load.
target_link_options(tilewave_cpu INTERFACE LINKER:--as-needed)

if(TILEWAVE_HAS_CUDA)
  tilewave_layer(tilewave_gpu cuda/*.cpp cuda/*.cu)
  target_link_libraries(tilewave_gpu PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # A job loads, or compiles from PTX, all of a file whose kernel it runs. So the largest files stay apart.
  foreach(group
      "copy;fault;indices;pack_bits;pad;permute;search;sequence;small_copies;transpose;truth"
      "each_voxel;missing;stretch;stretch_bytes"
      "bincount;dot;long_segments;mode;otsu;rank_search;scan;select"
      "components;distance;object_tallies;relax"
      "clahe;entropy;filter_difference;footprint;nl_means"
      "filter;median_counting;variance"
      "filter_sliding;filter_staged;filter_stream"
      "resize;resize_shrinking;resize_tiles;weigh_lines"
      "line_percentiles;scan_lines;sort_short")
    list(TRANSFORM group REPLACE ".+" "cuda/\\0.cu")
    tilewave_join_sources(${group})
  endforeach()
  include(CheckCompilerFlag)
  check_compiler_flag(CUDA --jump-table-density=0 TILEWAVE_HAS_JUMP_TABLES)
  if(TILEWAVE_HAS_JUMP_TABLES)
    set_source_files_properties(cuda/calc.cu PROPERTIES COMPILE_OPTIONS --jump-table-density=0)
  endif()
else()
  tilewave_layer(tilewave_gpu cuda/absent/*.cpp)
endif()
target_link_libraries(tilewave_gpu PUBLIC tilewave_core)

tilewave_layer(tilewave engine/*.cpp)
target_link_libraries(tilewave PUBLIC tilewave_core PRIVATE tilewave_io tilewave_cpu tilewave_gpu)
tilewave_join(tilewave)

# Nothing refers to an operation's description, which adds itself when it is loaded. So programs get these as objects,
# for the linker would leave them in an archive.
file(GLOB sources CONFIGURE_DEPENDS graph/*.cpp operations/*/*.cpp recipe/*.cpp)
add_library(tilewave_operations OBJECT ${sources})
target_link_libraries(tilewave_operations PRIVATE tilewave_core)
tilewave_join(tilewave_operations "arithmetic|calc|point" "arrays|ordering" "geometry|terrain|volumes" "reduce|tone")
target_link_libraries(tilewave INTERFACE $<TARGET_OBJECTS:tilewave_operations>)
add_dependencies(tilewave tilewave_operations)
# The threads of the pool outlive a dlclose, so the code that they run must too.
target_link_options(tilewave INTERFACE LINKER:-z,nodelete)
