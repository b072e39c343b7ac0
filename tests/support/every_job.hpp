#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tilewave/tilewave.hpp>

namespace tilewave::testing {

struct named_job {
  std::string name;
  std::function<array(const executor&)> run;
};

/// A call of each operation and step, on inputs at `where` that are the same on every machine and in every release.
/// Images are `height` by 157 pixels.
std::vector<named_job> every_job(std::int64_t height, location where);

}  // namespace tilewave::testing
