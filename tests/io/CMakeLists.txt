# libpng is the independent reference for our own PNG code.
find_package(PNG REQUIRED)

tilewave_test(io_test SOURCES *.cpp LIBRARIES tilewave_io PNG::PNG)
