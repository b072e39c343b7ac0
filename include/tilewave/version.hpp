#pragma once

// The build and the Python package read their version from these lines.
#define TILEWAVE_VERSION_MAJOR 0
#define TILEWAVE_VERSION_MINOR 2
#define TILEWAVE_VERSION_PATCH 0
