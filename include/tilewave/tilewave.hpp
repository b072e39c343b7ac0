#pragma once

#include <tilewave/array.hpp>
#include <tilewave/dtype.hpp>
#include <tilewave/error.hpp>
#include <tilewave/executor.hpp>
#include <tilewave/file.hpp>
#include <tilewave/histogram.hpp>
#include <tilewave/image.hpp>
#include <tilewave/map.hpp>
#include <tilewave/pipeline.hpp>
#include <tilewave/reduce.hpp>
#include <tilewave/scalar.hpp>
#include <tilewave/shape.hpp>
#include <tilewave/statistics.hpp>
#include <tilewave/step.hpp>
#include <tilewave/stretch.hpp>
#include <tilewave/view.hpp>
