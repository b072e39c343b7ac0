#pragma once

// Arrays that another library keeps, and reads or writes box by box. Many threads call the functions at once.

#include <filesystem>

#include <tilewave/lazy.hpp>

#include "core/layout.hpp"

namespace tilewave::detail {

struct foreign_array {
  dtype type = dtype::u8;
  shape lengths;
  shape chunk;  ///< What it reads or writes as one.
  u64 identity = 0;
  std::filesystem::path folder{};  ///< Of one that is a local store.
};

lazy read_foreign(const foreign_array& array, std::function<void(const box&, std::byte*)> read);

/// `write` gets each chunk once, in C order within it. The image must fit the array, and must not be made from it.
void write_foreign(const lazy& image, const foreign_array& array,
                   const std::function<void(const box&, const std::byte*)>& write, const executor& on);

}  // namespace tilewave::detail
