#include "operations/filter/filter_node.hpp"

#include <algorithm>

#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "engine/kernel_node.hpp"
#include "engine/spool.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/geometry/resample_node.hpp"

namespace tilewave::detail {
namespace {

/// The box that a stage reads or writes, on the lane's device. An axis that the image lacks has no stride.
struct held_box {
  box region;
  window memory;
  sample_form form;
};

struct filter_supplies {
  held_box source;
  std::array<std::byte*, 2> spare{};  ///< The stages before the last write to these by turns.
  std::byte* short_weights = nullptr;
};

class filter_node final : public kernel_node<filter_supplies> {
 public:
  filter_node(context& call, image_ref input, filter_recipe recipe)
      : kernel_node(recipe.stages.back().unrounded.value_or(input.info.type), input.info.shape),
        recipe_(std::move(recipe)),
        axes_{axis_of(input.info, 'z'), axis_of(input.info, 'y'), axis_of(input.info, 'x')},
        stack_axes_{axis_of(input.info, 't'), axis_of(input.info, 'c')},
        form_{input.info.type, nodata_bits(input.info).has_value(), nodata_bits(input.info).value_or(0)} {
    // A border is not missing. Only filters that rank samples get here with a nodata of 0 and such a border.
    if (marker_of(input.info) == 0) outside_ = cast_to_bits(neighbour_of(0, form_.type), form_.type);
    if (recipe_.mixes_samples) make_only_whole_pixels();
    for (const filter_stage& stage : recipe_.stages) {
      for (std::size_t axis = 0; axis < 3; ++axis) halo_[axis] += stage.window[axis].size - 1;
      short_weight_bytes_ += room_for_short_weights(stage);
    }
    // Whole planes, or whole rows that are very long or in a small budget, would be mostly halo.
    const bool has_long_rows = product(lengths(), axes_[along_x], rank()) * size_of(type()) > mib;
    needs_tiles_ = halo_[along_z] > 0 ||
                   (halo_[along_y] > 0 && (has_long_rows || bytes_for(shaped_by_halo(16, false)) > call.host_budget()));
    input_ = for_random_access(call, input.samples, !needs_tiles_);
  }

  void name_steps(step_names& names) const override {
    input_->name_steps(names);
    names.add(recipe_.name);
  }

 private:
  [[nodiscard]] filter_supplies state_needs(needs need, const box& region) const override {
    const box source = read_by(need, 0, region);
    return {{source, need.read(*input_, source, row_axes()), form_},
            {need.scratch(spare_bytes(need, 0, region)), need.scratch(spare_bytes(need, 1, region))},
            need.scratch(need.worker().is_gpu() ? short_weight_bytes_ : 0)};
  }

  void run(lane& on, const box& region, const filter_supplies& given, target_rows into) const override {
    const std::vector<filter_stage>& stages = recipe_.stages;
    held_box current = given.source;
    std::byte* room = given.short_weights;
    const auto advance = [&](std::size_t i) {
      const filter_stage& stage = stages[i];
      const sample_form form = stage.unrounded ? sample_form{*stage.unrounded} : form_;
      const bool lies_turned = stage.turns && stage.down != along_x;
      const box written = read_by(on, i + 1, region);
      const held_box next{written,
                          {i + 1 == stages.size() ? into.data : given.spare[i % 2],
                           strides_of(written.extent, size_of(form.type), lies_turned)},
                          form};
      return frame_for(stage, std::exchange(current, next), next);
    };
    for (std::size_t i = 0; i < stages.size(); ++i) {
      const filter_stage& stage = stages[i];
      const filter_frame frame = advance(i);
      if (stage.launch_with_next) {
        stage.launch_with_next(on, frame, advance(++i));
      } else {
        stage.launch(on, frame, weights_on(on, stage, room));
      }
    }
    if (recipe_.subtracts) on.launch(difference_kernel{frame_for({}, given.source, current)});
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const box region = whole(extent);
    bool turns = false;
    for (std::size_t i = 0; i < recipe_.stages.size(); ++i) {
      const filter_stage& stage = recipe_.stages[i];
      need.effort.arithmetic += stage.cost * static_cast<double>(read_by(need, i + 1, region).count());
      turns |= stage.turns;
      if (!need.worker.is_gpu()) need.memory.codecs += stage.host_bytes;
      if (need.worker.is_gpu() && room_for_short_weights(stage) == 0) need.memory.tables += weight_bytes(stage);
    }

    // What is turned twice should stay in a core's cache.
    const bool in_tiles = needs_tiles_ || (turns && !need.worker.is_gpu() && !need.data.has_files);
    need.access.prefers_tiles |= in_tiles;
    need.access.least_chunk += bytes_for(shaped_by_halo(in_tiles ? 8 : 16, in_tiles));

    // Starting a row costs about as much as a few cache lines, which makes the planner prefer wide tiles.
    const int x = axes_[along_x];
    const shape source = read_by(need, 0, region).extent;
    if (extent[x] < lengths()[x]) need.effort.traffic += 512 * product(source, 0, x);
    need.memory.buffers += extra_at_edges(need.worker, extent, source);
  }

  /// A halo may make a box whole, and so contiguous, which one at an edge is not. Steps upstream then copy what they
  /// would have used where it lies.
  [[nodiscard]] i64 extra_at_edges(location worker, const shape& extent, const shape& source) const {
    shape narrower = source;
    for (int axis = 1; axis < rank(); ++axis) {
      if (extent[axis] < lengths()[axis] && source[axis] == lengths()[axis]) --narrower[axis];
    }
    if (narrower == source || input_->memory() != nullptr) return 0;
    const auto buffers_for = [&](const shape& read) {
      demand alone{.worker = worker};
      input_->survey_expose(read, row_axes(), alone);
      return alone.memory.buffers;
    };
    return std::max<i64>(buffers_for(narrower) - buffers_for(source), 0);
  }

  static i64 weight_bytes(const filter_stage& stage) {
    return stage.weights ? stage.weights->size() * size_of(stage.weights->type()) : 0;
  }

  /// Short weights go to a GPU as a kernel's arguments, and others as a table.
  static i64 room_for_short_weights(const filter_stage& stage) {
    return weight_bytes(stage) <= i64{sizeof(weights_kernel::words)} ? round_up(weight_bytes(stage), 256) : 0;
  }

  /// Moves `room` past what it uses of it.
  static const std::byte* weights_on(lane& on, const filter_stage& stage, std::byte*& room) {
    if (!stage.weights) return nullptr;
    const i64 taken = on.where().is_gpu() ? room_for_short_weights(stage) : 0;
    if (taken == 0) return on.table({*stage.weights, location::host()});
    const i64 bytes = weight_bytes(stage);
    weights_kernel kernel{.count = bytes / i64{sizeof(u32)}, .to = reinterpret_cast<u32*>(room)};
    std::memcpy(kernel.words, stage.weights->data(), static_cast<std::size_t>(bytes));
    on.launch(kernel);
    return std::exchange(room, room + taken);
  }

  [[nodiscard]] int row_axes() const { return rank() - axes_[along_x]; }

  /// A chunk that is `times` its halo along each axis, and has whole rows unless it is a tile.
  [[nodiscard]] shape shaped_by_halo(i64 times, bool is_tile) const {
    shape extent = lengths();
    for (const int axis : stack_axes_) {
      if (axis >= 0) extent[axis] = 1;
    }
    for (std::size_t i = 0; i < 3; ++i) {
      const i64 least = i == along_z ? 1 : i == along_y ? 16 : is_tile ? 256 : max_side;
      if (axes_[i] >= 0) extent[axes_[i]] = std::min(extent[axes_[i]], std::max(times * halo_[i], least));
    }
    return extent;
  }

  /// About what a chunk of `extent` touches.
  [[nodiscard]] i64 bytes_for(const shape& extent) const {
    demand anywhere;
    const box region = whole(extent);
    return bytes_in(read_by(anywhere, 0, region).extent) + bytes_in(extent) + spare_bytes(anywhere, 0, region) +
           spare_bytes(anywhere, 1, region);
  }

  /// The box that stage `first` reads on the way to `region`. Past the last stage, that is `region` itself.
  [[nodiscard]] box read_by(needs need, std::size_t first, box region) const {
    for (std::size_t i = first; i < recipe_.stages.size(); ++i) {
      for (std::size_t along = 0; along < 3; ++along) {
        const int axis = axes_[along];
        if (axis < 0) continue;
        // A window's two arms differ by one at most, so what a border reflects lies in the box too.
        const reach& window = recipe_.stages[i].window[along];
        region.origin[axis] -= window.before;
        region.extent[axis] += window.size - 1;
      }
    }
    return first < recipe_.stages.size() ? need.within(region, lengths()) : region;
  }

  [[nodiscard]] i64 spare_bytes(needs need, std::size_t which, const box& region) const {
    i64 most = 0;
    for (std::size_t i = which; i + 1 < recipe_.stages.size(); i += 2) {
      const i64 width = size_of(recipe_.stages[i].unrounded.value_or(form_.type));
      most = std::max(most, read_by(need, i + 1, region).count() * width);
    }
    return most;
  }

  [[nodiscard]] shape strides_of(shape extent, i64 width, bool lies_turned) const {
    if (lies_turned) std::swap(extent[axes_[along_y]], extent[axes_[along_x]]);
    shape strides = dense_strides(extent, width);
    if (lies_turned) std::swap(strides[axes_[along_y]], strides[axes_[along_x]]);
    return strides;
  }

  [[nodiscard]] filter_frame frame_for(const filter_stage& stage, const held_box& from, const held_box& to) const {
    const auto describe = [&](std::size_t along) {
      const int axis = axes_[along];
      if (axis < 0) return filter_axis{};
      return filter_axis{lengths()[axis],          stage.window[along].before, stage.window[along].size,
                         from.region.origin[axis], from.region.extent[axis],   from.memory.strides[axis],
                         to.region.origin[axis],   to.region.extent[axis],     to.memory.strides[axis]};
    };
    filter_frame frame{.from = from.memory.data,
                       .to = const_cast<std::byte*>(to.memory.data),
                       .source = from.form,
                       .result = to.form,
                       .border = recipe_.border,
                       .outside = outside_,
                       .deep = describe(stage.down == along_z ? along_y : along_z),
                       .down = describe(stage.down),
                       .across = describe(stage.down == along_x ? along_y : along_x),
                       .samples = product(to.region.extent, axes_[along_x] + 1, rank()),
                       .is_turned = stage.turns};
    for (std::size_t i = 0; i < 2; ++i) {
      const int axis = stack_axes_[i];
      if (axis < 0) continue;
      frame.stack[i] = to.region.extent[axis];
      frame.from_stack[i] = from.memory.strides[axis];
      frame.to_stack[i] = to.memory.strides[axis];
    }
    filter_axis& across = frame.across;
    across.from_stride = frame.samples * size_of(from.form.type);
    if (across.size == 1 && !stage.turns) {
      // With no window across them, the samples of a row are as good as pixels.
      frame.from += (across.first - across.source_first) * across.from_stride;
      const i64 count = across.count * std::exchange(frame.samples, 1);
      across = {count, 0, 1, 0, count, size_of(from.form.type), 0, count, size_of(to.form.type)};
    }
    return frame;
  }

  filter_recipe recipe_;
  per_axis<int> axes_;
  std::array<int, 2> stack_axes_;
  sample_form form_;
  u64 outside_ = 0;
  per_axis<i64> halo_{};
  i64 short_weight_bytes_ = 0;
  bool needs_tiles_ = false;
  node_ptr input_;
};

}  // namespace

node_ptr filtered(context& call, image_ref input, filter_recipe recipe) {
  if (recipe.stages.empty()) return input.samples;
  if (input.samples->count() == 0)
    return all_zeros(recipe.stages.back().unrounded.value_or(input.info.type), input.info.shape);
  return std::make_shared<filter_node>(call, input, std::move(recipe));
}

}  // namespace tilewave::detail
