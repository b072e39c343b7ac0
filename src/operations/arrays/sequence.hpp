#pragma once

#include <tilewave/scalar.hpp>

#include "engine/node.hpp"

namespace tilewave::detail {

/// `count` copies of `value`, which is cast to the type.
node_ptr constant(dtype type, i64 count, const scalar& value);

inline node_ptr all_zeros(dtype type, const shape& lengths) {
  return reshaped(constant(type, lengths.count(), 0), lengths);
}

}  // namespace tilewave::detail
