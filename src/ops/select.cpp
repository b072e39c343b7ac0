#include "ops/select.hpp"

#include "core/check.hpp"
#include "engine/rearrange.hpp"
#include "engine/spool.hpp"
#include "ops/arithmetic.hpp"
#include "ops/selection.hpp"

namespace tilewave {
namespace detail {
namespace {

class selector {
 public:
  selector(const node_ptr& input, const node_ptr& mask, const select_options& options)
      : input_(flattened(input)), conditions_(compile_selection(input->type(), options)), indices_(options.indices) {
    if (!mask) return;
    if (mask->lengths() != input->lengths() && mask->lengths() != input_->lengths()) {
      checker("select").refuse("the mask must have the input's shape, {}, not {}.", to_string(input->lengths()),
                               to_string(mask->lengths()));
    }
    mask_ = flattened(size_of(mask->type()) == 1 ? mask : cast_samples(mask, dtype::boolean));
  }

  [[nodiscard]] dtype result_type() const { return indices_ ? dtype::i64 : input_->type(); }

  /// Writes up to `capacity` results to the front of `output`, and returns one i64 that says how many there are in all.
  /// `direct` is the same memory as a plain array, if it is one.
  temporary run(context& call, const sink& output, i64 capacity, const stored* direct = nullptr) const {
    const i64 width = size_of(result_type());
    const auto is_direct = [&](location worker, i64 count) {
      return direct != nullptr && worker.is_gpu() && direct->where == worker && count == input_->count();
    };
    temporary total;
    i64 so_far = 0;
    const job work{.name = join_labels(input_->label(), "select"),
                   .domain = {conditions_ ? input_->count() : 0},
                   .survey =
                       [&](const shape& extent, demand& need) {
                         input_->survey_fetch(extent, need);
                         if (mask_) mask_->survey_fetch(extent, need);
                         const i64 before = need.buffers;
                         output.survey_output({std::min(extent[0], capacity)}, need);
                         need.buffers = before;
                         if (is_direct(need.worker, extent[0])) return;
                         need.add_buffer(std::min(extent[0], capacity) * width);
                         need.add_buffer(sizeof(i64));
                       },
                   .work =
                       [&](lane& on, const box& region) {
                         select_kernel kernel = kernel_for(on, region);
                         if (is_direct(on.where(), region.count())) {
                           kernel.output = direct->bytes();
                           kernel.capacity = capacity;
                           kernel.selected = reinterpret_cast<i64*>(total.bytes());
                           return on.launch(kernel);
                         }
                         kernel.capacity = std::min(region.count(), capacity);
                         kernel.output = on.buffer(kernel.capacity * width);
                         kernel.selected = reinterpret_cast<i64*>(on.buffer(sizeof(i64)));
                         on.launch(kernel);
                         const auto count = on.read<i64>(kernel.selected);
                         i64 offset = 0;
                         on.in_order([&] { offset = std::exchange(so_far, so_far + count); });
                         if (count > 0 && offset < capacity)
                           output.close(on, {{offset}, {std::min(count, capacity - offset)}}, kernel.output);
                       }};
    const plan planned = call.make_plan(work);
    const bool in_one_go =
        planned.chunks == 1 && planned.is_resident() && is_direct(location::on_gpu(planned.gpus[0]), input_->count());
    const bool writes_directly =
        planned.chunks == 1 && !planned.gpus.empty() && is_direct(location::on_gpu(planned.gpus[0]), input_->count());
    if (writes_directly && !in_one_go) return run(call, output, capacity);
    total =
        in_one_go ? call.allocate(dtype::i64, {}, direct->where) : call.allocate_zeros(sizeof(i64), location::host());
    call.run(work, planned);
    if (!in_one_go) *reinterpret_cast<i64*>(total.bytes()) = call.is_dry() ? capacity : so_far;
    total.elements = const_view(total.bytes(), dtype::i64, {});
    return total;
  }

  temporary run(context& call, const const_view& output) const {
    const stored target = stored::find(output);
    return run(call, flat_memory_sink(target), output.size(), is_plain(output) ? &target : nullptr);
  }

 private:
  select_kernel kernel_for(lane& on, const box& region) const {
    return {.type = input_->type(),
            .input = input_->fetch(on, region),
            .mask = mask_ ? reinterpret_cast<const u8*>(mask_->fetch(on, region)) : nullptr,
            .count = region.count(),
            .conditions = conditions_.value_or(selection{}),
            .writes_indices = indices_,
            .first_index = region.origin[0]};
  }

  node_ptr input_;
  node_ptr mask_;
  std::optional<selection> conditions_;
  bool indices_;
};

i64 count_in(context& call, const temporary& total) {
  return *reinterpret_cast<const i64*>(call.on_host(total).bytes());
}

selector selector_for(const const_view& input, const select_options& options) {
  return {memory_node(input), options.mask ? memory_node(*options.mask) : nullptr, options};
}

selector checked_selector(const const_view& input, const view& output, const select_options& options) {
  const checker check("select");
  selector chooser = selector_for(input, options);
  check.output(output, chooser.result_type(), output.shape());
  check.disjoint("the input", input, output);
  if (options.mask) check.disjoint("the mask", *options.mask, output);
  return chooser;
}

}  // namespace

node_ptr selected(context& call, const node_ptr& input, const node_ptr& mask, const select_options& options) {
  const selector chooser(input, mask, options);
  const spool room = make_spool(call, chooser.result_type(), {input->count()}, input->survey_whole());
  return cropped(call, room.contents, whole({count_in(call, chooser.run(call, *room.output, input->count()))}));
}

}  // namespace detail

using namespace detail;

array select(const const_view& input, const select_options& options, const executor& on) {
  const selector chooser = selector_for(input, options);
  const location source = stored::find(input).where;
  const location home = source.is_gpu() ? source : location::host();
  context call(on);
  // Room for everything saves a pass that only counts. On the host, the pages that stay unused are never touched.
  array room;
  try {
    room = array(chooser.result_type(), {input.size()}, home);
  } catch (const out_of_memory&) {
    room = array(chooser.result_type(), {count_in(call, chooser.run(call, array(chooser.result_type(), {0})))}, home);
  }
  try {
    const array result(room.sliced(0, 0, count_in(call, chooser.run(call, room))), room.owner());
    call.finish();
    return result.size() < room.size() / 8 ? copy(result, home, on) : result;
  } catch (...) {
    call.abandon();
    throw;
  }
}

std::int64_t select(const const_view& input, const view& output, const select_options& options, const executor& on) {
  const selector chooser = checked_selector(input, output, options);
  context call(on);
  const i64 count = count_in(call, chooser.run(call, output));
  call.finish();
  if (count > output.size())
    checker("select").refuse("{} elements are selected, and the output has room for {}.", count, output.size());
  return count;
}

void select(const const_view& input, const view& output, const view& count, const select_options& options,
            const executor& on) {
  const checker check("select");
  if (count.type() != dtype::i64 || count.size() != 1) check.refuse("the count must be one i64.");
  check.disjoint("the count", count, output);
  const selector chooser = checked_selector(input, output, options);
  context call(on);
  call.allow_enqueueing();
  const temporary total = chooser.run(call, output);
  store(call, *reshaped(memory_node(total), count.shape()), count);
  call.finish();
}

}  // namespace tilewave
