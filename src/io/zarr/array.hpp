#pragma once

#include "io/zarr/codecs.hpp"
#include "io/zarr/document.hpp"

namespace tilewave::detail {

/// A file that holds many chunks, and an index of them.
struct zarr_shards {
  shape chunks;       ///< How many lie along each axis.
  shape index_order;  ///< The array's axes, in the order in which the index has them.
  byte_codecs index_codecs{};
  bool has_index_first = false;

  static constexpr i64 entry_bytes = 16;
  static constexpr u64 absent = ~u64{0};
};

/// How an array's samples are stored.
struct zarr_array {
  static constexpr i64 most_chunk_bytes = gib;

  dtype type = dtype::u8;
  shape lengths{};
  shape chunk{};  ///< What is encoded as one.
  shape order{};  ///< The array's axes, in the order in which a chunk has them.
  u64 fill = 0;   ///< The bits of the samples of a chunk that is absent.
  bool has_fill = true;
  byte_codecs codecs{};
  std::optional<zarr_shards> shards{};
  bool has_key_prefix = true;
  char separator = '/';
  std::vector<std::string> axis_names{};

  /// The name of the file at this position among the chunks or, if there are any, the shards.
  [[nodiscard]] std::string key_of(const shape& index) const;
};

/// What an array says of that, unchecked.
const document& names_of_axes(const zarr_node& node);

/// Throws `file_fault` for what is not supported, or past a limit.
zarr_array parse_array(const zarr_node& node);

/// The zarr.json without attributes, or the .zarray, of an array in C order.
document format_array(const zarr_array& array, int version);

}  // namespace tilewave::detail
