#pragma once

#include <optional>

#include <tilewave/description.hpp>
#include <tilewave/image.hpp>

namespace tilewave::detail {

/// How far from a pixel the samples lie that `step` makes it of, along each axis of `input`, from the footprints of the
/// step's operations. Nothing if it needs more than such a window, or a window of another image. It reads no samples.
std::optional<shape> margins_of(const step_call& step, const image_view& input);

/// The same step, with its lengths in samples of `input`.
step_call without_units(const step_call& step, const image_info& input);

}  // namespace tilewave::detail
