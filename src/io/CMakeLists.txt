find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
find_package(ZLIB REQUIRED)

tilewave_layer(tilewave_io *.cpp)
target_link_libraries(tilewave_io PUBLIC tilewave_core PRIVATE PkgConfig::isal ZLIB::ZLIB)

# These hold plain loops over samples, which g++ vectorises only at -O3.
set_source_files_properties(samples.cpp png/filter.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
