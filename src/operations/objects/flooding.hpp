#pragma once

// Peaks and basins of volumes. A relief is what `relief_of` gives.

#include <array>

#include "core/check.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {

/// The labels of `seeds`, each over its basin. `mask` is bytes, or null.
node_ptr flooded(context& call, const checker& check, const node_ptr& relief, const node_ptr& seeds,
                 const node_ptr& mask, bool is_full);

struct peak_request {
  std::array<i64, 3> window{};  ///< Unless there is a prominence.
  std::optional<double> prominence{};
  std::optional<double> above{};  ///< By default each volume's minimum.
};

/// A mask.
node_ptr peaks_of(context& call, const checker& check, node_ptr relief, const peak_request& request);

}  // namespace tilewave::detail
