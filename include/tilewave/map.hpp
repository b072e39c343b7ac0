#pragma once

#include <filesystem>

#include <tilewave/export.hpp>
#include <tilewave/image.hpp>

namespace tilewave {

/// Maps a raw PGM, PPM, PAM, PFM or .npy file, or an uncompressed TIFF with evenly spaced pages, without reading its
/// samples. The result may have any strides, alignment and byte order. Writing to it never changes the file. As with
/// any mapping, the file must not shrink while the image lives. Throws `file_error` for a file that needs decoding.
TILEWAVE_API image map(const std::filesystem::path& path, const image_options& options = {});

}  // namespace tilewave
