#pragma once

/// Marks what the compiled library exports. Everything else is hidden.
#define TILEWAVE_API __attribute__((visibility("default")))
