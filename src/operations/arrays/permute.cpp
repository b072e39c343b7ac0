// The array that the indices point into is cut into windows that fit the device, and the indices pass once for each.

#include <tilewave/permute.hpp>

#include <algorithm>

#include "core/check.hpp"
#include "engine/fold.hpp"
#include "engine/needs.hpp"
#include "engine/rearrange.hpp"
#include "engine/spool.hpp"
#include "formula/exact_sum.hpp"
#include "kernels/permute.hpp"
#include "kernels/truth.hpp"
#include "operations/arrays/permute.hpp"
#include "operations/ordering/lines.hpp"

namespace tilewave {
namespace detail {
namespace {

struct permutation_job {
  const char* name = "";
  permute_kernel::direction what = permute_kernel::gather;
  dtype type = dtype::u8;
  i64 array_size = 0;

  // All of these have one axis.
  node_ptr indices;
  node_ptr indexed;  ///< What the array holds beforehand. Null if that does not matter.
  node_ptr chunks;   ///< The values to scatter, or the output of a gather as earlier passes have left it.
  const sink* output = nullptr;
  const stored* direct = nullptr;  ///< The memory of the indexed array, if it has some.
  i64 row = 1;                     ///< See `permute_kernel`.
  i64 period = 0;
};

struct window_pass {
  permute_kernel kernel;
  stored window;
  bool is_first = true;
};

temporary run_pass(context& call, const permutation_job& work, const window_pass& pass) {
  const bool gathers = work.what == permute_kernel::gather;
  const bool reads_chunks = work.chunks && !(gathers && pass.is_first);
  const auto indices_for = [&](needs need, const box& region) {
    const box rows{{region.origin[0] / work.row}, {divide_up(region.count() + work.row - 1, work.row)}};
    return need.read(*work.indices, need.within(rows, work.indices->lengths()));
  };
  return fold(call, {.name = join_labels(work.indices->label(), work.name),
                     .domain = {work.indices->count() * work.row},
                     .state_bytes = sizeof(u64),
                     .survey =
                         [&](const shape& extent, demand& need) {
                           // The window decides where the pass runs.
                           need.touch(pass.window, 0);
                           need.data.needs_cpu = !pass.window.where.is_gpu();
                           indices_for(need, whole(extent));
                           if (reads_chunks) work.chunks->survey_fetch(extent, need);
                           if (gathers) work.output->survey_output(extent, need);
                         },
                     .add =
                         [&](lane& on, const box& region, std::byte* state) {
                           permute_kernel kernel = pass.kernel;
                           kernel.indices = indices_for(on, region);
                           kernel.first_position = region.origin[0];
                           kernel.count = region.count();
                           kernel.fault_code = reinterpret_cast<u64*>(state);
                           const std::byte* const before = reads_chunks ? work.chunks->fetch(on, region) : nullptr;
                           kernel.chunk = before != nullptr || !gathers ? const_cast<std::byte*>(before)
                                                                        : work.output->open(on, region);
                           on.launch(kernel);
                           if (gathers && work.type == dtype::boolean) {
                             u8* const bytes = reinterpret_cast<u8*>(kernel.chunk);
                             on.launch(truth_kernel{bytes, bytes, kernel.count});
                           }
                           if (gathers) work.output->close(on, region, kernel.chunk);
                         },
                     .merge =
                         [](std::byte* total, const std::byte* part) {
                           shared_max(*reinterpret_cast<u64*>(total), *reinterpret_cast<const u64*>(part));
                         }});
}

location worker_for(const context& call, const permutation_job& work) {
  demand whole = work.indices->survey_whole();
  if (work.direct != nullptr && work.direct->where.is_gpu()) whole.data.gpu = work.direct->where.gpu;
  const std::vector<int> gpus = call.choose_gpus(whole);
  return gpus.empty() ? location::host() : location::on_gpu(gpus[0]);
}

void run(context& call, permutation_job work) {
  const location worker = worker_for(call, work);
  const bool writes_window = work.what != permute_kernel::gather;
  const bool in_place =
      work.direct != nullptr && is_within_reach(work.direct->where, worker) && is_plain(work.direct->elements);
  const i64 width = size_of(work.type);
  const i64 bits_each = (in_place ? 0 : 8 * width) + (writes_window ? 1 : 0);
  i64 size = std::max<i64>(work.array_size, 1);
  std::shared_ptr<void> share = call.reserve(divide_up(size * bits_each, 8), worker);
  for (; !share && size > 64; share = call.reserve(divide_up(size * bits_each, 8), worker)) size = divide_up(size, 2);
  if (size < work.array_size || work.row > 1) work.indices = for_random_access(call, work.indices, true);

  for (i64 start = 0; start == 0 || start < work.array_size; start += size) {
    const box part{{start}, {std::min(size, work.array_size - start)}};
    const temporary buffer =
        in_place
            ? temporary{{const_view(work.direct->bytes() + start * width, work.type, part.extent), worker}, nullptr}
            : call.allocate(work.type, part.extent, worker);
    if (!in_place && work.indexed) store(call, *cropped(call, work.indexed, part), memory_sink(buffer));
    const temporary written = writes_window ? call.allocate_zeros(round_up(size, 32) / 8, worker) : temporary{};
    const permute_kernel kernel{.what = work.what,
                                .index_type = work.indices->type(),
                                .width = width,
                                .row = work.row,
                                .period = work.period,
                                .window = buffer.bytes(),
                                .window_start = start,
                                .window_size = part.count(),
                                .array_size = work.array_size,
                                .written = reinterpret_cast<u32*>(written.bytes())};
    call.report_fault(work.name, run_pass(call, work, {kernel, buffer, start == 0}));
    if (!in_place && writes_window) store_at(call, *memory_node(buffer), *work.output, part.origin);
  }
}

permutation_job inversion(const node_ptr& permutation) {
  const dtype type = permutation->type();
  check_permutation(checker("invert_permutation"), type, permutation->count());
  return {.name = "invert_permutation",
          .what = permute_kernel::invert,
          .type = type,
          .array_size = permutation->count(),
          .indices = flattened(permutation)};
}

enum class waiting : u8 { allowed_to_enqueue, as_for_new_array };

void run_into(const view& output, permutation_job work, waiting how, const executor& on) {
  const stored target = stored::find(output);
  const flat_memory_sink flat(target);
  work.output = &flat;
  if (work.what != permute_kernel::gather) work.direct = &target;
  context call(on);
  how == waiting::allowed_to_enqueue ? call.allow_enqueueing() : call.allow_enqueueing_for_new_array(target.where);
  run(call, std::move(work));
  call.finish();
}

/// Without its output. Each index stands for a row, and the indices come again for each position before the axis.
permutation_job permutation_for(context& call, const char* name, const node_ptr& values, const node_ptr& indices,
                                std::optional<int> axis) {
  permutation_job work{name,
                       permute_kernel::gather,
                       values->type(),
                       values->count(),
                       flattened(for_reading_in_order(call, indices)),
                       flattened(for_random_access(call, values, true)),
                       nullptr,
                       nullptr,
                       values->memory()};
  if (!axis) return work;
  const i64 outer = product(values->lengths(), 0, *axis);
  const i64 length = values->lengths()[*axis];
  const i64 row = product(values->lengths(), *axis + 1, values->rank());
  work.row = std::max<i64>(row, 1);
  if (row == 0) work.indices = cropped(call, work.indices, whole({0}));
  if (outer == 1 || work.indices->count() == 0) return work;
  work.period = indices->count();
  work.indices = flattened(
      spread(call, work.indices, {.rows = outer, .columns = indices->count(), .row_step = length, .limit = length}));
  return work;
}

/// Contiguous memory as [outer, length, words], if each row is whole words.
std::optional<const_view> in_words(const const_view& elements, i64 outer, i64 row_bytes) {
  if (!elements.is_contiguous() || elements.is_byte_swapped() || elements.type() == dtype::boolean ||
      elements.size() == 0)
    return std::nullopt;
  const bool is_wide = row_bytes % 8 == 0;
  const const_view words(
      elements.data(), is_wide ? dtype::u64 : dtype::u32,
      {outer, elements.size() * size_of(elements.type()) / outer / row_bytes, row_bytes / (is_wide ? 8 : 4)});
  return row_bytes % 4 == 0 && is_plain(words) ? std::optional(words) : std::nullopt;
}

void gather_into(const const_view& values, const const_view& indices, const view& output, waiting how,
                 const executor& on) {
  const checker check("gather");
  check_indices(check, indices.type());
  check.output(output, values.type(), indices.shape());
  check.disjoint("the values", values, output);
  check.disjoint("the indices", indices, output);
  const stored source = stored::find(values);
  run_into(output,
           {"gather", permute_kernel::gather, values.type(), values.size(), flattened(memory_node(indices)),
            flattened(memory_node(source)), flattened(memory_node(output)), nullptr, &source},
           how, on);
}

void scatter_into(const const_view& values, const const_view& indices, const view& output, waiting how,
                  const executor& on) {
  const checker check("scatter");
  check_indices(check, indices.type());
  check.has_shape("the indices", indices, values.shape());
  check.output(output, values.type(), output.shape());
  check.disjoint("the values", values, output);
  check.disjoint("the indices", indices, output);
  const bool covers_output = indices.size() >= output.size();
  run_into(output,
           {"scatter", permute_kernel::scatter, values.type(), output.size(), flattened(memory_node(indices)),
            covers_output ? nullptr : flattened(memory_node(output)), flattened(memory_node(values))},
           how, on);
}

array array_beside(const const_view& neighbour, dtype type, const shape& lengths, const executor& on) {
  return context(on).new_array(type, lengths, home_of(*memory_node(neighbour)));
}

}  // namespace

void check_permutation(const checker& check, dtype type, i64 count) {
  check.integer("the permutation", type);
  if (count - 1 > highest_of(type))
    check.refuse("{} has too few values for a permutation of {} elements.", to_string(type), count);
}

node_ptr inverted_permutation(context& call, const node_ptr& permutation) {
  permutation_job work = inversion(permutation);
  const spool room = make_spool(call, work.type, {work.array_size}, permutation->survey_whole());
  work.output = room.output.get();
  work.direct = room.contents->memory();
  run(call, work);
  return room.contents;
}

void check_indices(const checker& check, dtype type) {
  check.integer("the indices", type);
  if (type == dtype::boolean) check.refuse("the indices must hold integers, not bool. For a mask, use select.");
}

shape gathered_shape(const checker& check, const shape& values, const shape& indices, std::optional<int> axis) {
  if (!axis) return indices;
  if (values.rank() - 1 + indices.rank() > max_rank)
    check.refuse("the result would have more than six axes. Flatten the indices.");
  shape lengths = erased(values, *axis);
  for (int i = 0; i < indices.rank(); ++i) lengths = inserted(lengths, *axis + i, indices[i]);
  return lengths;
}

node_ptr gathered(context& call, const char* name, const node_ptr& values, const node_ptr& indices,
                  std::optional<int> axis) {
  const shape lengths = gathered_shape(checker(name), values->lengths(), indices->lengths(), axis);
  permutation_job work = permutation_for(call, name, values, indices, axis);
  const spool room = spool_beside(call, *values, values->type(), lengths.count());
  work.chunks = room.contents;
  work.output = room.output.get();
  run(call, work);
  return reshaped(room.contents, lengths);
}

void gather_along(context& call, const char* name, const node_ptr& values, const node_ptr& indices, int axis,
                  const const_view& output) {
  const i64 outer = product(values->lengths(), 0, axis);
  const i64 row_bytes = product(values->lengths(), axis + 1, values->rank()) * size_of(values->type());
  const auto from = values->memory() != nullptr ? in_words(values->memory()->elements, outer, row_bytes) : std::nullopt;
  const auto to = in_words(output, outer, row_bytes);
  const node_ptr source = from && to ? memory_node(*from) : values;
  const stored target = stored::find(from && to ? *to : output);
  const flat_memory_sink flat(target);
  permutation_job work = permutation_for(call, name, source, indices, from && to ? 1 : axis);
  work.chunks = flattened(memory_node(target));
  work.output = &flat;
  run(call, work);
}

node_ptr scattered(context& call, const char* name, const node_ptr& values, const node_ptr& indices) {
  const spool room = spool_beside(call, *values, values->type(), values->count());
  run(call, {name, permute_kernel::scatter, values->type(), values->count(), indices, nullptr, values,
             room.output.get(), room.contents->memory()});
  return room.contents;
}

}  // namespace detail

using namespace detail;

array invert_permutation(const const_view& permutation, const executor& on) {
  const permutation_job work = inversion(memory_node(permutation));
  array inverse = array_beside(permutation, permutation.type(), permutation.shape(), on);
  run_into(inverse, work, waiting::as_for_new_array, on);
  return inverse;
}

void invert_permutation(const const_view& permutation, const view& inverse, const executor& on) {
  const checker check("invert_permutation");
  check.output(inverse, permutation.type(), permutation.shape());
  check.disjoint("the permutation", permutation, inverse);
  run_into(inverse, inversion(memory_node(permutation)), waiting::allowed_to_enqueue, on);
}

array gather(const const_view& values, const const_view& indices, const executor& on) {
  array output = array_beside(values, values.type(), indices.shape(), on);
  gather_into(values, indices, output, waiting::as_for_new_array, on);
  return output;
}

void gather(const const_view& values, const const_view& indices, const view& output, const executor& on) {
  gather_into(values, indices, output, waiting::allowed_to_enqueue, on);
}

array gather(const const_view& values, const const_view& indices, axis along, const executor& on) {
  const checker check("gather");
  check_indices(check, indices.type());
  const int index = check.axis(along.index, values.rank());
  context call(on);
  const node_ptr source = memory_node(values);
  return filled_array(
      call, values.type(), gathered_shape(check, values.shape(), indices.shape(), index), home_of(*source),
      [&](const view& output) { gather_along(call, "gather", source, memory_node(indices), index, output); });
}

void gather(const const_view& values, const const_view& indices, axis along, const view& output, const executor& on) {
  const checker check("gather");
  check_indices(check, indices.type());
  const int index = check.axis(along.index, values.rank());
  check.output(output, values.type(), gathered_shape(check, values.shape(), indices.shape(), index));
  check.disjoint("the values", values, output);
  check.disjoint("the indices", indices, output);
  context call(on);
  call.allow_enqueueing();
  gather_along(call, "gather", memory_node(values), memory_node(indices), index, output);
  call.finish();
}

array scatter(const const_view& values, const const_view& indices, const executor& on) {
  array output = array_beside(values, values.type(), values.shape(), on);
  scatter_into(values, indices, output, waiting::as_for_new_array, on);
  return output;
}

void scatter(const const_view& values, const const_view& indices, const view& output, const executor& on) {
  scatter_into(values, indices, output, waiting::allowed_to_enqueue, on);
}

}  // namespace tilewave
