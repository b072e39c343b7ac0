#pragma once

// Numbered files as one image. All of this throws `file_fault`.

#include "io/reader.hpp"

namespace tilewave::detail {

/// The pictures in a folder, or the files that match a pattern with * or ?, in the order of their numbers. Their names
/// must differ in one number alone, which leaves no gap.
std::vector<std::filesystem::path> numbered_files(const std::filesystem::path& path, const io_limits& limits);

/// The axis `options.sequence` comes first.
std::unique_ptr<reader> read_sequence(const std::filesystem::path& path, const io_limits& limits,
                                      image_options options);

}  // namespace tilewave::detail
