#pragma once

#include <filesystem>
#include <memory>

#include "engine/file.hpp"
#include "ops/point.hpp"

namespace tilewave::detail {

/// The image in the file at `path`. A rehearsal reads only the header, and keeps the file open for the real run.
lazy_image open_image(context& call, const std::filesystem::path& path, const image_options& options = {});

}  // namespace tilewave::detail
