#include "engine/segments.hpp"

#include <algorithm>
#include <mutex>

#include "engine/fault.hpp"
#include "engine/needs.hpp"
#include "engine/rearrange.hpp"
#include "engine/sink.hpp"
#include "engine/spool.hpp"

namespace tilewave::detail {
namespace {

/// Gives a batch its offsets and its word for faults.
segment_batch supplied(needs need, const node_ptr& offsets, const segment_job& work, segment_batch batch, bool checks) {
  batch.has_offsets = offsets != nullptr;
  checks &= batch.has_offsets;
  if (batch.has_offsets)
    batch.segments.offsets = need.read(*offsets, {{batch.first_segment}, {batch.segments.count + 1}});
  batch.fault_code = need.zeros<u64>(work.may_fault || checks ? 1 : 0);
  batch.segments.fault_code = checks ? batch.fault_code : nullptr;
  return batch;
}

void run_batch(context& call, lane& on, const node_ptr& offsets, const segment_job& work, const segment_batch& bare,
               bool checks) {
  const lane::scope buffers(on);
  const segment_batch batch = supplied(on, offsets, work, bare, checks);
  work.work(on, batch);
  if (batch.fault_code != nullptr) call.report_fault(on, work.operation, batch.fault_code);
}

demand demand_of(const segment_list& list, const segment_job& work, const segmentation& part, location worker) {
  demand need{.worker = worker};
  work.survey({part, list.offsets != nullptr}, need);
  return need;
}

/// The longest segment that leaves room for other lanes, and does not keep them waiting.
i64 longest_in_a_batch(const context& call, const segment_list& list, const segment_job& work) {
  const std::vector<int> gpus = call.choose_gpus(demand_of(list, work, list.form, location::host()));
  const location worker = gpus.empty() ? location::host() : location::on_gpu(gpus[0]);
  const i64 affordable = std::clamp<i64>(call.host_budget() / 4, 1, 128 * mib);
  i64 longest = std::min(list.offsets ? list.form.elements : list.form.row,
                         std::max(list.form.elements / (4 * i64{call.threads()}), 32 * kib));
  while (longest > 16 && demand_of(list, work, segmentation::rows(1, longest), worker).memory.buffers > affordable)
    longest /= 2;
  return longest;
}

/// Offsets that the host has read and found sound.
class known_offsets {
 public:
  known_offsets(context& call, const segment_list& list, const char* operation, i64 longest) : all_(list.form) {
    const stored* const memory = list.offsets->memory();
    node_ = list.offsets;
    if (memory == nullptr || memory->where.is_gpu() || !is_plain(memory->elements)) {
      const temporary copy = call.allocate(list.offsets->type(), list.offsets->lengths(), location::host());
      store(call, *list.offsets, memory_sink(copy));
      node_ = memory_node(copy, copy.owner);
    }
    all_.offsets = node_->memory()->bytes();
    call.run({.name = "offsets",
              .domain = {all_.count + 1},
              .survey =
                  [&](const shape& extent, demand& need) {
                    need.touch(*node_->memory(), node_->bytes_in(extent));
                    need.effort.arithmetic += static_cast<double>(extent[0]);
                    need.data.needs_cpu = true;
                  },
              .work = [&](lane&, const box& region) { look_at(region, longest); }});
    call.depend_on_values();
    throw_if_fault(operation, fault_code_);
    std::ranges::sort(long_ones_);
  }

  [[nodiscard]] segment_list list() const { return {all_, node_}; }
  [[nodiscard]] const node_ptr& node() const { return node_; }
  [[nodiscard]] const std::vector<i64>& long_ones() const { return long_ones_; }
  [[nodiscard]] i64 longest_short() const { return longest_short_; }
  [[nodiscard]] box elements_of(i64 segment) const { return {{all_.start(segment)}, {all_.length(segment)}}; }

  /// Calls `visit` with the batches of the short segments that start in `region`, which counts elements and segments.
  void for_each_batch(const box& region, const std::function<void(const segment_batch&)>& visit) const {
    const i64 end = first_from(region.origin[0] + region.count());
    for (i64 first = first_from(region.origin[0]); first < end;) {
      const auto next_long = std::ranges::lower_bound(long_ones_, first);
      const i64 stop = next_long == long_ones_.end() ? end : std::min(*next_long, end);
      segment_batch batch{all_, true, first};
      batch.segments.count = stop - first;
      batch.segments.first_element = all_.start(first);
      batch.segments.elements = all_.start(stop) - all_.start(first);
      if (stop > first) visit(batch);
      first = stop + 1;
    }
  }

 private:
  [[nodiscard]] i64 first_from(i64 position) const {
    i64 low = 0;
    for (i64 high = all_.count; low < high;) {
      const i64 middle = (low + high) / 2;
      all_.start(middle) + middle < position ? low = middle + 1 : high = middle;
    }
    return low;
  }

  void look_at(const box& region, i64 longest) {
    u64 code = 0;
    segmentation all = all_;
    all.fault_code = &code;
    i64 longest_short = 0;
    std::vector<i64> long_ones;
    for (i64 position = region.origin[0]; position < region.origin[0] + region.count(); ++position) {
      const i64 before = position == 0 ? 0 : all.start(position - 1);
      all.check(position, before, all.start(position));
      if (code != 0 || position == 0 || before < 0) continue;
      const i64 length = all.start(position) - before;
      length > longest ? long_ones.push_back(position - 1) : void(longest_short = std::max(longest_short, length));
    }
    const std::scoped_lock lock(mutex_);
    fault_code_ = std::max(fault_code_, code);
    longest_short_ = std::max(longest_short_, longest_short);
    long_ones_.insert(long_ones_.end(), long_ones.begin(), long_ones.end());
  }

  segmentation all_;
  node_ptr node_;
  std::mutex mutex_;
  u64 fault_code_ = 0;
  i64 longest_short_ = 0;
  std::vector<i64> long_ones_;
};

void run_rows(context& call, const segment_list& list, const segment_job& work, i64 longest) {
  const i64 row = list.form.row;
  if (row > longest) {
    for (i64 segment = 0; segment < list.form.count; ++segment) work.alone(segment, {{segment * row}, {row}});
    return;
  }
  const auto batch_of = [&](const box& region) {
    segment_batch batch{segmentation::rows(region.count(), row), false, region.origin[0]};
    batch.segments.first_element = region.origin[0] * row;
    return batch;
  };
  call.run({.name = work.name,
            .domain = {list.form.count},
            .survey =
                [&](const shape& extent, demand& need) {
                  work.survey(supplied(need, nullptr, work, batch_of(whole(extent)), false), need);
                },
            .work = [&](lane& on, const box& region) { run_batch(call, on, nullptr, work, batch_of(region), false); }});
}

}  // namespace

bool run_as_one_batch(context& call, const segment_list& list, const segment_job& work) {
  const demand whole = demand_of(list, work, list.form, location::host());
  if (!whole.data.gpu || list.form.elements > work.most_elements ||
      call.choose_gpus(whole) != std::vector{*whole.data.gpu})
    return false;
  const job pass{
      .name = work.name,
      .domain = {1},
      .survey = [&](const shape&,
                    demand& need) { work.survey(supplied(need, list.offsets, work, {list.form}, true), need); },
      .work = [&](lane& on, const box&) { run_batch(call, on, list.offsets, work, {list.form}, true); }};
  plan planned;
  try {
    planned = call.make_plan(pass);
  } catch (const out_of_memory&) {
    return false;
  }
  call.run(pass, planned);
  return true;
}

void run_segments(context& call, const segment_list& list, const segment_job& work) {
  if ((!list.offsets && list.form.count == 0) || run_as_one_batch(call, list, work)) return;
  const i64 longest = longest_in_a_batch(call, list, work);
  if (!list.offsets) return run_rows(call, list, work, longest);
  const known_offsets known(call, list, work.operation, longest);
  i64 short_elements = known.list().form.start(list.form.count) - known.list().form.start(0);
  for (const i64 segment : known.long_ones()) short_elements -= known.elements_of(segment).count();
  const auto survey = [&](const shape& extent, demand& need) {
    segment_batch most{list.form};
    most.segments.count = std::min(extent[0], list.form.count);
    most.segments.elements = std::min(extent[0] + known.longest_short(), short_elements);
    work.survey(supplied(need, known.node(), work, most, false), need);
    // Memory must do for the worst chunk, but the effort is that of an average one.
    const double share = static_cast<double>(extent[0]) / static_cast<double>(list.form.elements + list.form.count + 1);
    const auto part_of = [&](i64 all) { return std::min(static_cast<i64>(share * static_cast<double>(all)) + 1, all); };
    segmentation usual = list.form;
    usual.count = part_of(list.form.count);
    usual.elements = part_of(short_elements);
    need.effort = demand_of(list, work, usual, need.worker).effort;
  };
  call.run({.name = work.name,
            .domain = {list.form.count == std::ssize(known.long_ones()) ? 0 : list.form.elements + list.form.count},
            .survey = survey,
            .work = [&](lane& on, const box& region) {
              known.for_each_batch(
                  region, [&](const segment_batch& batch) { run_batch(call, on, known.node(), work, batch, false); });
            }});
  for (const i64 segment : known.long_ones()) work.alone(segment, known.elements_of(segment));
}

segment_list checked_on_host(context& call, const segment_list& list, const char* operation) {
  return known_offsets(call, list, operation, max_array_bytes).list();
}

line_order::line_order(const shape& lengths, int axis) {
  for (int other = 0; other < lengths.rank(); ++other) {
    if (other != axis) order.push_back(other);
  }
  order.push_back(axis);
  turned = inserted(erased(lengths, axis), lengths.rank() - 1, lengths[axis]);
  rows = segment_list::rows(erased(lengths, axis).count(), lengths[axis]);
}

node_ptr line_order::flat(context& call, const node_ptr& input) const {
  return for_random_access(call, flattened(for_reading_in_order(call, permuted(call, input, order))), true);
}

node_ptr line_order::restored(context& call, const node_ptr& flat_rows, i64 length) const {
  shape lengths = turned;
  shape back = order;
  lengths[order.rank() - 1] = length;
  for (int axis = 0; axis < order.rank(); ++axis) back[static_cast<int>(order[axis])] = axis;
  return permuted(call, reshaped(flat_rows, lengths), back);
}

}  // namespace tilewave::detail
