#include "core/image.hpp"
#include "engine/spool.hpp"
#include "kernels/mode.hpp"
#include "operations/geometry/volume_node.hpp"

namespace tilewave::detail {
namespace {

class mode_node final : public volume_node {
 public:
  mode_node(const image_node& input, const image_info& result) : volume_node(input, result, "resize") {
    for (int axis = 0; const char name : {'z', 'y', 'x'}) {
      from_[axis] = length_of(input.info, name);
      to_[axis++] = length_of(result, name);
    }
  }

 private:
  [[nodiscard]] volume_supplies state_needs(needs need, const box& region) const override {
    voxel_box source = voxels_of(region);
    for (int axis = 0; axis < 3; ++axis) {
      const auto [first, count] = source[axis];
      const i64 start = cell_of(first, from_[axis], to_[axis]).first;
      const voxel_range last = cell_of(first + count - 1, from_[axis], to_[axis]);
      const i64 most = from_[axis] == to_[axis] ? count : count * from_[axis] / to_[axis] + 2;
      source[axis] = {start, need.is_survey() ? most : last.first + last.count - start};
    }
    return {read(need, region, source)};
  }

  void run(lane& on, const box&, const volume_supplies& given, target_rows into) const override {
    mode_kernel kernel{given.frame, to_};
    kernel.to = into.data;
    on.launch(kernel);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const auto cell =
        static_cast<double>(divide_up(from_[0], to_[0]) * divide_up(from_[1], to_[1]) * divide_up(from_[2], to_[2]));
    need.effort.arithmetic += static_cast<double>(extent.count()) * (8 + 4 * cell);
  }

  in_space<i64> from_;
  in_space<i64> to_;
};

}  // namespace

node_ptr resized_by_mode(context& call, image_node input, const image_info& result) {
  input.samples = for_random_access(call, input.samples, true);
  return std::make_shared<mode_node>(input, result);
}

}  // namespace tilewave::detail
