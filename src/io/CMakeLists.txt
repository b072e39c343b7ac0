find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL libisal libdeflate zlib libzstd libjpeg)
pkg_check_modules(openjpeg REQUIRED libopenjp2>=2.5)
pkg_check_modules(blosc REQUIRED blosc>=1.16)
find_package(TIFF 4.5 REQUIRED)
find_package(pugixml 1.11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

tilewave_layer(tilewave_io *.cpp */*.cpp)
target_link_libraries(tilewave_io PUBLIC tilewave_core
  PRIVATE PkgConfig::codecs pugixml::pugixml nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

set_source_files_properties(tiff/libtiff.cpp PROPERTIES INCLUDE_DIRECTORIES "${TIFF_INCLUDE_DIRS}")
list(TRANSFORM openjpeg_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE openjpeg_includes)
set_source_files_properties(tiff/jpeg_2000.cpp PROPERTIES COMPILE_OPTIONS "${openjpeg_includes}")
set_source_files_properties(zarr/codecs.cpp PROPERTIES INCLUDE_DIRECTORIES "${blosc_INCLUDE_DIRS}")
if(SKBUILD)
  # A wheel carries the libraries that it links, under new names.
  target_link_libraries(tilewave_io PRIVATE ${TIFF_LIBRARIES} ${openjpeg_LINK_LIBRARIES} ${blosc_LINK_LIBRARIES})
else()
  # These are loaded only for a file that needs them, by the names that linking with them would have recorded.
  list(GET TIFF_LIBRARIES -1 libtiff)
  file(REAL_PATH ${libtiff} libtiff)
  string(REGEX MATCH "libtiff\\.so(\\.[0-9]+)?" libtiff ${libtiff})
  set_source_files_properties(tiff/libtiff.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_LIBTIFF="${libtiff}")
  set_source_files_properties(tiff/jpeg_2000.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_OPENJPEG="libopenjp2.so.7")
  set_source_files_properties(zarr/codecs.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_BLOSC="libblosc.so.1")
endif()

# These hold plain loops over samples, which g++ vectorises only at -O3.
set_source_files_properties(samples/samples.cpp png/filter.cpp tiff/predictor.cpp blocks/halving.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
tilewave_join(tilewave_io "blocks|runs|zarr" "files|io|sequence|table")
