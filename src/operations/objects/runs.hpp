#pragma once

// The foreground of volumes as runs. See formula/run_links.hpp.

#include "core/check.hpp"
#include "kernels/pack_bits.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {

foreground_test foreground_in(dtype type, const std::optional<scalar>& nodata = {});

/// Which neighbours belong together.
enum class joined_by : u8 { foreground, background, equal_values };

/// Its nodes are spools.
struct packed_runs {
  std::string name;
  shape lengths;  ///< Of the volumes.
  run_grid grid;
  node_ptr words{};        ///< [volume, z, y, word, plane]
  node_ptr word_list{};    ///< The same as [word, plane].
  node_ptr firsts{};       ///< The runs before each word, and then all of them.
  node_ptr word_firsts{};  ///< The same as [volume, z, y, word].
  i64 count = 0;

  /// In so many words, at most.
  [[nodiscard]] i64 most_in(i64 some_words) const {
    return std::min(count, some_words * (grid.has_links ? word_bits : word_bits / 2));
  }

  /// Volumes in which each run has its value, from a list of u8 or u32 that is a spool.
  [[nodiscard]] node_ptr painted(const node_ptr& values, u32 background = 0) const;
};

packed_runs find_runs(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                      joined_by rule, bool is_full);

}  // namespace tilewave::detail
