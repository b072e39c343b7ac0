#pragma once

// Takes the images of a folder in turn. Small ones run side by side, and yet are reported in order.

#include <functional>

#include "outputs.hpp"

namespace tilewave::cli {

/// What is left to do for an image once all before it are done, such as printing. It may be null. What it throws ends
/// the command.
using epilogue = std::function<void()>;

/// Several threads may call it at once.
using image_work = std::function<epilogue(const folder_image&, const executor&)>;

/// Calls `work` for each image that has no fault and gets its outputs, and reports all that fail. Returns how many did.
std::size_t for_each_image(const request& asked, const std::vector<folder_image>& images, output_claims& outputs,
                           console& user, const image_work& work);

}  // namespace tilewave::cli
