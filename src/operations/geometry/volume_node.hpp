#pragma once

// Nodes that give each volume of an image other voxels.

#include "engine/kernel_node.hpp"
#include "graph/value.hpp"
#include "kernels/volume_warp.hpp"

namespace tilewave::detail {

using voxel_box = in_space<voxel_range>;

struct volume_supplies {
  filter_frame frame;
  u32* has_moved = nullptr;
};

/// The input has the axes y and x, and can be read in any order.
class volume_node : public kernel_node<volume_supplies> {
 public:
  volume_node(const image_node& input, const image_info& result, std::string name);

  void name_steps(step_names& names) const final {
    input_->name_steps(names);
    names.add(name_);
  }

 protected:
  [[nodiscard]] voxel_box voxels_of(const box& region) const;

  /// Reads the voxels of the input that are nearest to `source`, which is not empty. The frame lacks only its target.
  /// If it `varies`, other boxes of that extent may read less.
  [[nodiscard]] filter_frame read(needs need, const box& region, const voxel_box& source, bool varies = false) const;

 private:
  node_ptr input_;
  std::string axes_;
  sample_form source_;
  sample_form result_;
  std::string name_;
};

/// Each voxel takes the commonest valid value among those whose centres it holds, and the least of several.
node_ptr resized_by_mode(context& call, image_node input, const image_info& result);

}  // namespace tilewave::detail
