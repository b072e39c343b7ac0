#pragma once

#include "io/format.hpp"

namespace tilewave::detail {

file_format zarr_format();
file_format ome_zarr_format();

class zarr_store;

/// Reads the array or the image at `key`, or else the only one that lies below it. Null if there is none.
std::unique_ptr<reader> read_zarr(std::shared_ptr<const zarr_store> files, const std::string& key,
                                  const io_limits& limits, const image_options& options);

/// Likewise in an archive, where it throws if there is none.
std::unique_ptr<reader> read_zipped_zarr(input_file& file, const std::string& within);

/// Likewise for a folder.
std::unique_ptr<reader> read_zarr_folder(const std::filesystem::path& folder, const io_limits& limits,
                                         const image_options& options);

}  // namespace tilewave::detail
