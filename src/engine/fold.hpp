#pragma once

#include <functional>
#include <string>

#include "engine/context.hpp"

namespace tilewave::detail {

/// A job whose chunks add to a state that starts as zeros, and whose states merge exactly in any order.
struct fold_job {
  std::string name;
  shape domain;
  i64 state_bytes = 0;
  std::function<void(const shape&, demand&)> survey;
  std::function<void(lane&, const box&, std::byte* state)> add;

  /// Both are in host memory.
  std::function<void(std::byte* total, const std::byte* part)> merge;
};

/// The merged state: on the GPU if all the data was there, in which case nothing has waited for it, or else on the
/// host.
temporary fold(context& call, const fold_job& work);

}  // namespace tilewave::detail
