# The tests make and check files with the usual libraries, as references for our own code.
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

tilewave_test(io_test SOURCES *.cpp LIBRARIES tilewave_io JPEG::JPEG PNG::PNG TIFF::TIFF)
