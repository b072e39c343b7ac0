#pragma once

// The JSON files of a store. All of this throws `file_fault`.

#include <nlohmann/json.hpp>

#include "io/fault.hpp"
#include "io/zarr/store.hpp"

namespace tilewave::detail {

using document = nlohmann::json;

/// An array or a group, of either version.
struct zarr_node {
  std::string key;
  int version = 3;
  bool is_array = false;
  document own = document::object();  ///< Its zarr.json or .zarray.
  document attributes = document::object();
};

/// Empty if the folder has no metadata. Version 3 counts where there are both.
std::optional<zarr_node> read_node(const zarr_store& files, const std::string& key);

/// NaN and the infinities, which Python writes without quotes, become text.
document parse_document(std::string_view text);

/// Null unless `object` is one, and has that member.
const document& member(const document& object, std::string_view name);

/// Empty unless it is text.
std::string text_of(const document& value);

/// Runs `work` on the file or folder at `key`, whose name it puts into any error.
template <class Work>
decltype(auto) naming_key(const std::string& key, const Work& work) {
  try {
    return work();
  } catch (const file_fault& fault) {
    if (key.empty()) throw;
    throw file_fault(fmt::format("{}: {}", escaped(key.substr(0, 200)), fault.what()), fault.code());
  }
}

}  // namespace tilewave::detail
