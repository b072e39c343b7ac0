#include "engine/node.hpp"

#include <algorithm>
#include <cstdlib>

#include "engine/kernel_node.hpp"
#include "kernels/truth.hpp"

namespace tilewave::detail {
namespace {

class memory_source final : public node {
 public:
  memory_source(const stored& source, std::shared_ptr<void> owner)
      : node(source.elements.type(), source.elements.shape()), source_(source), owner_(std::move(owner)) {}

  void compute(lane& on, const box& region, std::byte* into) const override { on.load(source_, region, into); }

  void survey(const shape& extent, demand& need) const override {
    need.touch(source_, bytes_in(extent));
    need.data.needs_staging |= !is_within_reach(source_.where, need.worker) && !can_copy_directly(source_, extent);
    need.access.prefers_tiles |= is_transposed();
  }

  [[nodiscard]] const stored* memory() const override { return &source_; }

 private:
  /// Whether a step along the rows leaves the cache line while a step along some outer axis stays in it.
  [[nodiscard]] bool is_transposed() const {
    bool inner_is_far = false;
    for (int axis = rank() - 1; axis >= 0; --axis) {
      const i64 stride = std::abs(source_.elements.strides()[axis]);
      if (lengths()[axis] < 16 || stride == 0) continue;
      if (stride < 64) return inner_is_far;
      inner_is_far = true;
    }
    return false;
  }

  stored source_;
  std::shared_ptr<void> owner_;
};

class truth_node final : public kernel_node<const std::byte*> {
 public:
  explicit truth_node(node_ptr input) : kernel_node(dtype::boolean, input->lengths()), input_(std::move(input)) {}

  [[nodiscard]] const node_ptr& input() const { return input_; }

 private:
  [[nodiscard]] const std::byte* state_needs(needs need, const box& region) const override {
    return need.read(*input_, region);
  }

  void run(lane& on, const box& region, const std::byte* const& bytes, target_rows into) const override {
    on.launch(truth_kernel{reinterpret_cast<const u8*>(bytes), reinterpret_cast<u8*>(into.data), region.count()});
  }

  node_ptr input_;
};

class reshape_node final : public node {
 public:
  reshape_node(node_ptr input, const shape& lengths) : node(input->type(), lengths), input_(std::move(input)) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    for_each_run(region, lengths(), [&](i64 first, i64 count) {
      for_each_box(first, count, input_->lengths(), [&](const box& part) {
        const lane::scope buffers(on);
        input_->compute(on, part, into);
        into += bytes_in(part.extent);
      });
    });
  }

  void survey(const shape& extent, demand& need) const override {
    // The largest box of the input that a run of this many elements can hold.
    shape part = input_->lengths();
    for (int axis = 0; axis < part.rank() && count() > 0; ++axis) {
      part[axis] = std::clamp<i64>(extent.count() / product(part, axis + 1, part.rank()), 1, part[axis]);
    }
    const chunk_effort effort = need.effort;
    const access_rules access = need.access;
    input_->survey(part, need);
    if (part.count() == 0) return;
    if (extent != lengths()) need.memory.buffers += extra_for_ends(need.worker, part);
    need.effort.repeat_since(effort, static_cast<double>(extent.count()) / static_cast<double>(part.count()));
    need.access.prefers_tiles = access.prefers_tiles;
    for (int axis = 0; need.access.reads_once && axis < rank(); ++axis) {
      if (lengths()[axis] > 1) need.access.granule.axis = axis;
    }
    if (need.access.block.step != access.block.step) restate_block(need);
  }

  void name_steps(step_names& names) const override { input_->name_steps(names); }
  [[nodiscard]] const node_ptr& input() const { return input_; }

 private:
  /// A run also ends in parts of a row or of a pixel. Those may take buffers that whole ones do not.
  [[nodiscard]] i64 extra_for_ends(location worker, const shape& part) const {
    const auto buffers_for = [&](const shape& extent) {
      demand alone{.worker = worker};
      input_->survey(extent, alone);
      return alone.memory.buffers;
    };
    const i64 usual = buffers_for(part);
    i64 most = usual;
    shape end = part;
    for (int axis = 1; axis < end.rank(); ++axis) {
      end[axis - 1] = 1;
      end[axis] = std::max<i64>(end[axis] - 1, 1);
      most = std::max(most, buffers_for(end));
    }
    return most - usual;
  }

  /// Turns a codec's block along an axis of the input into one along an axis of this shape.
  void restate_block(demand& need) const {
    const shape& old = input_->lengths();
    const auto axis = static_cast<int>(std::find(old.begin(), old.end(), need.access.block.axis_length) - old.begin());
    const i64 block =
        std::exchange(need.access.block.step, 1) * product(old, std::min(axis + 1, old.rank()), old.rank());
    need.touch_file(0, lengths(), block);
  }

  node_ptr input_;
};

/// The strides under which `elements` has `lengths`, if there are any.
std::optional<shape> restrided(const const_view& elements, const shape& lengths) {
  shape strides = dense_strides(lengths, size_of(elements.type()));
  if (elements.is_contiguous()) return strides;
  int old = elements.rank() - 1;
  i64 left = 1;  // positions of the current run of old axes that no new axis has taken
  i64 stride = 0;
  for (int axis = lengths.rank() - 1; axis >= 0; --axis) {
    for (; left % lengths[axis] != 0; --old) {
      if (elements.shape()[old] == 1) continue;
      if (left == 1) stride = elements.strides()[old];
      if (elements.strides()[old] != stride * left) return std::nullopt;
      left *= elements.shape()[old];
    }
    strides[axis] = stride;
    stride *= lengths[axis];
    left /= lengths[axis];
  }
  return strides;
}

}  // namespace

std::optional<i64> usable_gap(const stored* memory, location worker, const shape& extent, int outer_axes) {
  if (memory == nullptr || outer_axes == 0 || !is_within_reach(memory->where, worker) ||
      !is_dense(memory->elements, extent, extent.rank() - outer_axes)) {
    return std::nullopt;
  }
  return gap_between_rows(extent, memory->elements.strides(), size_of(memory->elements.type()), outer_axes);
}

shape spaced_strides(const shape& extent, i64 element_size, int outer_axes, i64 gap) {
  shape strides = dense_strides(extent, element_size);
  for (int axis = 0; axis < outer_axes; ++axis) strides[axis] += gap * product(extent, axis + 1, outer_axes);
  return strides;
}

bool node::is_usable_in_place(location worker, const shape& extent, int dense_axes) const {
  const stored* const source = memory();
  return source != nullptr && is_within_reach(source->where, worker) && is_dense(source->elements, extent, dense_axes);
}

window node::expose(lane& on, const box& region, int dense_axes) const {
  if (is_usable_in_place(on.where(), region.extent, dense_axes)) {
    const shape& strides = memory()->elements.strides();
    return {memory()->bytes() + offset_of(region.origin, strides), strides};
  }
  std::byte* const into = on.buffer(bytes_in(region.extent));
  const lane::scope buffers(on);
  compute(on, region, into);
  return {into, dense_strides(region.extent, size_of(type_))};
}

void node::survey_expose(const shape& extent, int dense_axes, demand& need) const {
  if (!is_usable_in_place(need.worker, extent, dense_axes)) need.memory.add_buffer(bytes_in(extent));
  survey(extent, need);
}

std::optional<i64> node::gap_to_read(location worker, const shape& extent, int outer_axes) const {
  return worker.is_gpu() ? usable_gap(memory(), worker, extent, outer_axes) : std::nullopt;
}

spaced_rows node::fetch_rows(lane& on, const box& region, int outer_axes) const {
  const std::optional<i64> gap = gap_to_read(on.where(), region.extent, outer_axes);
  return {expose(on, region, gap ? rank() - outer_axes : max_rank).data, gap.value_or(0)};
}

void node::survey_fetch_rows(const shape& extent, int outer_axes, demand& need) const {
  survey_expose(extent, gap_to_read(need.worker, extent, outer_axes) ? rank() - outer_axes : max_rank, need);
}

std::string node::label() const {
  step_names names;
  name_steps(names);
  return std::move(names.text);
}

void step_names::add(std::string_view name) {
  if (!text.empty() && !name.empty()) text += ", ";
  text += name;
}

demand node::survey_whole() const {
  demand need;
  survey(shape_, need);
  return need;
}

node_ptr memory_node(const stored& source, std::shared_ptr<void> owner) {
  return std::make_shared<memory_source>(source, std::move(owner));
}

node_ptr memory_node(const const_view& source) {
  node_ptr bytes = memory_node(stored::find(source));
  return source.type() == dtype::boolean ? std::make_shared<truth_node>(std::move(bytes)) : bytes;
}

node_ptr reshaped(const node_ptr& input, const shape& lengths) {
  if (input->lengths() == lengths) return input;
  if (node_ptr same = input->with_lengths(lengths)) return same;
  if (const auto* twice = dynamic_cast<const reshape_node*>(input.get())) return reshaped(twice->input(), lengths);
  if (const auto* truth = dynamic_cast<const truth_node*>(input.get()))
    return std::make_shared<truth_node>(reshaped(truth->input(), lengths));
  if (const stored* source = input->memory()) {
    if (const std::optional<shape> strides = restrided(source->elements, lengths)) {
      const const_view same(source->bytes(), input->type(), lengths, *strides);
      return memory_node({source->elements.is_byte_swapped() ? same.byte_swapped() : same, source->where},
                         std::const_pointer_cast<node>(input));
    }
  }
  return std::make_shared<reshape_node>(input, lengths);
}

std::string join_labels(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ", " + second;
}

}  // namespace tilewave::detail
