#include "engine/needs.hpp"

#include <algorithm>

namespace tilewave::detail {

box clipped(const box& region, const shape& lengths) { return overlap(region, whole(lengths)); }

window needs::read(const node& input, const box& region, int dense_axes) const {
  if (is_survey()) {
    input.survey_expose(region.extent, dense_axes, *total_);
    return {};
  }
  return region.count() > 0 ? input.expose(*lane_, region, dense_axes) : window{nullptr, filled(region.rank(), 0)};
}

window needs::read_varying(const node& input, const box& region, int dense_axes) const {
  if (!is_survey() || total_->is_trial || input.memory() != nullptr) return read(input, region, dense_axes);
  shape shorter = region.extent;
  for (const int axis : {region.rank() - dense_axes - 1, region.rank() - dense_axes}) {
    if (axis >= 0 && shorter[axis] == input.lengths()[axis] && shorter[axis] > 1) --shorter[axis];
  }
  demand trial = *total_;
  trial.is_trial = true;
  if (shorter != region.extent) input.survey_expose(shorter, dense_axes, trial);
  input.survey_expose(region.extent, dense_axes, *total_);
  total_->memory.buffers = std::max(total_->memory.buffers, trial.memory.buffers);
  return {};
}

spaced_rows needs::read_rows(const node& input, const box& region, int outer_axes) const {
  if (is_survey()) {
    input.survey_fetch_rows(region.extent, outer_axes, *total_);
    return {};
  }
  return region.count() > 0 ? input.fetch_rows(*lane_, region, outer_axes) : spaced_rows{};
}

const std::byte* needs::table(const stored& source) const {
  if (!is_survey()) return lane_->table(source);
  total_->memory.tables += source.elements.size() * size_of(source.elements.type());
  return nullptr;
}

std::byte* needs::take(i64 bytes, std::byte* (lane::*from_lane)(i64)) const {
  if (!is_survey()) return bytes > 0 ? (lane_->*from_lane)(bytes) : nullptr;
  total_->memory.add_buffer(bytes);
  return nullptr;
}

}  // namespace tilewave::detail
