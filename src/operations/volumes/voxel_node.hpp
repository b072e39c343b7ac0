#pragma once

// Nodes for the formulas of kernels/voxel_formulas.hpp, and for those of `calc`.

#include <functional>

#include <tilewave/scalar.hpp>

#include "engine/kernel_node.hpp"
#include "engine/spool.hpp"
#include "graph/value.hpp"
#include "kernels/each_voxel.hpp"

namespace tilewave::detail {

/// Of volumes, whatever axis follows theirs, or of a list.
inline voxel as_voxel(const shape& axes, i64 filler = 1) {
  return axes.rank() == 1 ? voxel{filler, filler, filler, axes[0]} : voxel{axes[0], axes[1], axes[2], axes[3]};
}

template <class T>
const T* read_as(needs need, const node& input, const box& region) {
  return reinterpret_cast<const T*>(need.read(input, region));
}

/// `region` of volumes with this margin along y and x, and with `in_depth` along z.
surroundings read_around(needs need, const node& input, const box& region, i64 margin = 1, bool in_depth = true);

/// Of a pass of the step `name` over `input`.
inline std::string pass_name(const node& input, std::string_view name) {
  const std::string earlier = input.label();
  return earlier.ends_with(name) ? earlier : join_labels(earlier, std::string(name));
}

struct voxel_work {
  std::string name;
  double time = 0.3;  ///< Nanoseconds an element on one core.
  bool reads_around = false;
};

template <class Formula>
class voxel_node final : public kernel_node<Formula> {
 public:
  using statement = std::function<Formula(needs, const box&)>;

  /// If it has five axes, the last has the samples of one result.
  voxel_node(voxel_work work, dtype type, const shape& lengths, node_ptr first_input, statement formula_for)
      : kernel_node<Formula>(type, lengths),
        work_(std::move(work)),
        first_input_(std::move(first_input)),
        formula_for_(std::move(formula_for)) {
    if (lengths.rank() == 5) this->make_only_whole_pixels();
  }

  void name_steps(step_names& names) const override {
    first_input_->name_steps(names);
    if (!names.text.ends_with(work_.name)) names.add(work_.name);
  }

 private:
  [[nodiscard]] Formula state_needs(needs need, const box& region) const override {
    return formula_for_(need, region.rank() == 5 ? box{erased(region.origin, 4), erased(region.extent, 4)} : region);
  }

  void run(lane& on, const box& region, const Formula& formula, target_rows into) const override {
    on.launch(each_voxel_kernel<Formula>{formula, as_voxel(region.extent),
                                         reinterpret_cast<result_of_formula<Formula>*>(into.data)});
  }

  void advise_planner(const shape& extent, demand& need) const override {
    need.effort.arithmetic += work_.time * static_cast<double>(as_voxel(extent).count());
    need.access.prefers_tiles |= work_.reads_around && this->lengths()[1] > 1;
  }

  voxel_work work_;
  node_ptr first_input_;
  statement formula_for_;
};

/// `formula_for(needs, const box&)` reads what a box needs. The result has the shape of `like` unless it is given one.
template <class Statement>
node_ptr each_voxel(voxel_work work, dtype type, const node_ptr& like, Statement formula_for,
                    const std::optional<shape>& lengths = {}) {
  using formula = std::invoke_result_t<Statement, needs, const box&>;
  return std::make_shared<voxel_node<formula>>(std::move(work), type, lengths.value_or(like->lengths()), like,
                                               std::move(formula_for));
}

/// The values as f32 or f64, with NaN for what is missing.
node_ptr relief_of(const image_node& image);

/// Volumes get the axes "tzyx", and a list "x".
image_node with_plain_axes(const node_ptr& elements, const std::optional<scalar>& nodata = {});

struct formula_value {
  const char* name;
  std::variant<node_ptr, scalar> value;
};

/// An expression of `calc` on such nodes. Each is read once for a box.
node_ptr evaluated(context& call, std::string_view expression, dtype type, const std::vector<formula_value>& values);

/// Which of 256 equal parts of `range` each value lies in, or lies nearest, as u8.
node_ptr levels_within(context& call, const node_ptr& values, const interval& range);
std::size_t level_within(double value, const interval& range);

}  // namespace tilewave::detail
