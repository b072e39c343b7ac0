#pragma once

// Nodes that give each plane of an image other pixels.

#include "engine/kernel_node.hpp"
#include "kernels/missing.hpp"
#include "operations/point/point_step.hpp"

namespace tilewave::detail {

/// A rectangle of each plane of the input, on the lane's device.
struct resample_supplies {
  rectangle source{};
  window pixels{};
  std::byte* scratch = nullptr;
  u32* has_moved = nullptr;
  window tables{};
};

/// Gives a frame the axes before y, from a box's extent and its source's strides.
void set_stack(resample_frame& frame, const shape& extent, const shape& strides, int y_axis);

/// What warping and resizing share. The input has the axes y and x, and can be read in any order.
class resample_node : public kernel_node<resample_supplies> {
 public:
  resample_node(const image_node& input, dtype type, i64 width, i64 height, std::string name);

  void name_steps(step_names& names) const final {
    input_->name_steps(names);
    names.add(name_);
  }

 protected:
  [[nodiscard]] rectangle rectangle_of(const box& region) const;
  [[nodiscard]] rectangle input_plane() const { return rectangle_of(whole(input_->lengths())); }

  /// Reads `source`, which may be empty, of the planes and samples that `region` has. If it `varies`, other boxes of
  /// that extent may read less.
  [[nodiscard]] resample_supplies read(needs need, box region, const rectangle& source, bool varies = false) const;

  /// For `part` of each plane of `region`, which goes to `into`.
  [[nodiscard]] resample_frame frame_for(const box& region, std::byte* into, const rectangle& part,
                                         const resample_supplies& given) const;

  /// A flag for `repair`, if that can move a sample.
  [[nodiscard]] u32* flag_for_repairs(needs need) const { return need.zeros<u32>(moved_note_.empty() ? 0 : 1); }

  /// After a kernel that blends samples, makes what it has left missing from the valid ones.
  template <class Kernel>
  void repair(lane& on, const Kernel& done, u32* flag) const {
    if (nodata_) on.launch(repair_kernel<Kernel>{done, {neighbour_, flag}});
  }

  void note_repairs(lane& on, const u32* flag) const {
    if (on.takes_notes()) on.note_if(flag, moved_note_);
  }

 private:
  node_ptr input_;
  int y_axis_;
  bool alpha_;
  std::optional<u64> nodata_;
  std::string name_;
  u64 neighbour_ = 0;
  std::string moved_note_;
};

/// The bits of the image's nodata, if its type has that value.
std::optional<u64> nodata_bits(const image_info& image);

// Both blend the valid samples only. Where floats are blended, the result's nodata is NaN.

/// `how` gives the map, the interpolation and the border.
node_ptr warped(context& call, image_node input, i64 width, i64 height, const warp_kernel& how,
                std::string name = "warp");

node_ptr resized(context& call, image_node input, i64 width, i64 height);

}  // namespace tilewave::detail
