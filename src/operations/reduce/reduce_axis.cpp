// Reductions whose result is an array.

#include <algorithm>
#include <cstring>

#include "core/check.hpp"
#include "core/scalar.hpp"
#include "engine/across.hpp"
#include "engine/fault.hpp"
#include "engine/kernel_node.hpp"
#include "engine/rearrange.hpp"
#include "engine/spool.hpp"
#include "operations/ordering/lines.hpp"
#include "operations/reduce/reduce.hpp"
#include "operations/reduce/whole_lines.hpp"

namespace tilewave::detail {

result_writer writer_for(const reduction& how, dtype input) {
  return {.what = how.what,
          .has_missing = how.missing.has_value(),
          .missing_bits = how.missing ? cast_to_bits(*how.missing, result_type(how.what, input)) : 0,
          .divisor = how.divisor};
}

bool can_fault(const reduction& how, dtype input, i64 length) {
  if (how.what >= statistic::argmin) return how.filter.active;
  return how.what == statistic::sum && !is_float(input) && (size_of(input) == 8 || length >= i64{1} << 31);
}

gathering measure_for(statistic what, dtype type) {
  switch (what) {
    case statistic::sum:
    case statistic::mean: return gathering::sum;
    case statistic::stddev: return has_exact_moments(type) ? gathering::moments : gathering::deviations;
    case statistic::argmin: return gathering::argmin;
    case statistic::argmax: return gathering::argmax;
    default: return gathering::extremes;
  }
}

namespace {

struct line_supplies {
  reduction_input lines;
  std::byte* centres = nullptr;
  u64* fault_code = nullptr;
};

/// Computes each result from its whole line within one chunk.
class reduce_node final : public kernel_node<line_supplies> {
 public:
  reduce_node(context& call, const node_ptr& input, int axis, const reduction& how)
      : kernel_node(result_type(how.what, input->type()), erased(input->lengths(), axis)),
        call_(call),
        lines_(call, input, axis),
        what_(measure_for(how.what, input->type())),
        may_fault_(can_fault(how, input->type(), lines_.length())),
        how_(how) {}

  void name_steps(step_names& names) const override {
    lines_.input().name_steps(names);
    names.add(how_.name);
  }

 private:
  [[nodiscard]] line_supplies state_needs(needs need, const box& region) const override {
    return {lines_.read(need, region, how_.filter),
            need.scratch(what_ == gathering::deviations ? region.count() * i64{sizeof(centre)} : 0),
            need.zeros<u64>(may_fault_ ? 1 : 0)};
  }

  void run(lane& on, const box& region, const line_supplies& given, target_rows into) const override {
    reduce_kernel kernel{.input = given.lines, .what = what_, .results = writer_for(how_, given.lines.type)};
    if (lines_.length() == 0) kernel.input.data = into.data;
    if (given.centres != nullptr) kernel.centres = find_centres(on, kernel, given.centres);
    kernel.results.output = into.data;
    kernel.results.first_index = flat_index(region.origin, lengths());
    kernel.results.fault_code = given.fault_code;
    on.launch(kernel);
    if (given.fault_code != nullptr) call_.report_fault(on, how_.name, given.fault_code);
  }

  void advise_planner(const shape& /*extent*/, demand& need) const override {
    if (may_fault_) need.access.prefers_tiles = false;
    lines_.advise_planner(need);
  }

  static const centre* find_centres(lane& on, reduce_kernel kernel, std::byte* room) {
    kernel.results = {.what = statistic::centre, .output = room};
    kernel.what = gathering::sum;
    on.launch(kernel);
    kernel.what = gathering::extremes;
    if (kernel.input.type == dtype::f64) on.launch(kernel);
    return &kernel.results.centre_at(0);
  }

  context& call_;
  whole_lines lines_;
  gathering what_;
  bool may_fault_;
  reduction how_;
};

/// Folds all `outer * inner` lines side by side, and finishes them where their tallies are: in `target`, if
/// that is given and lies there too.
temporary fold_lines(context& call, const node_ptr& input, const tally_request& request, const reduction& how,
                     i64 first_index, const stored* target = nullptr) {
  const tally_set tallies = gather_for(call, input, how.what, request);
  const location where = tallies.memory.where;
  temporary results = target != nullptr && is_within_reach(target->where, where) && is_plain(target->elements)
                          ? temporary{*target, nullptr}
                          : call.allocate(result_type(how.what, input->type()), {tallies.count}, where);
  result_writer writer = writer_for(how, input->type());
  writer.output = results.bytes();
  writer.first_index = first_index;
  if (!can_fault(how, input->type(), request.length)) {
    tallies.finish(call, writer);
    return results;
  }
  const temporary code = call.allocate_zeros(sizeof(u64), where);
  writer.fault_code = reinterpret_cast<u64*>(code.bytes());
  tallies.finish(call, writer);
  call.report_fault(how.name, code);
  return results;
}

/// For lines that are both too many to fold at once and too long for the budget.
node_ptr fold_in_groups(context& call, const node_ptr& input, const tally_request& all, const reduction& how,
                        i64 group) {
  const node_ptr lines = reshaped(for_random_access(call, input), {all.outer, all.length, all.inner});
  const dtype type = result_type(how.what, input->type());
  const spool room = make_spool(call, type, {all.outer, all.inner}, input->survey_whole());
  const plan groups{.chunk = {std::clamp<i64>(group / all.inner, 1, all.outer), std::min(group, all.inner)}};
  const i64 count = divide_up(all.outer, groups.chunk[0]) * divide_up(all.inner, groups.chunk[1]);
  for (i64 i = 0; i < count; ++i) {
    const box part = groups.chunk_at(i, {all.outer, all.inner});
    tally_request request = all;
    request.outer = request.period = part.extent[0];
    request.inner = part.extent[1];
    const node_ptr some = cropped(call, lines, {inserted(part.origin, 1, 0), inserted(part.extent, 1, all.length)});
    const temporary results = fold_lines(call, some, request, how, flat_index(part.origin, {all.outer, all.inner}));
    store_at(call, *reshaped(memory_node(results), part.extent), *room.output, part.origin);
  }
  return room.contents;
}

/// Extremes are taken of some slabs at a time, so that no worker needs a part of every block along the axis.
node_ptr reduced_on_workers(context& call, const node_ptr& input, int axis, const reduction& how) {
  constexpr i64 slab = 32;
  const i64 length = input->lengths()[axis];
  if (length <= slab || (how.what != statistic::min && how.what != statistic::max)) {
    return staged_in_lines(call, how.name, input, axis, result_type(how.what, input->type()), false,
                           [&](const node_ptr& lines, const box&) { return reduced(call, lines, axis, how); });
  }
  const auto slabs_of = [&](box part) {
    part.origin[axis] *= slab;
    part.extent[axis] = std::min(part.extent[axis] * slab, length - part.origin[axis]);
    return part;
  };
  const auto make = [&](const box& part) {
    const spool room = make_spool(call, input->type(), part.extent, input->survey_whole());
    box one = part;
    for (one.extent[axis] = 1; one.origin[axis] < part.origin[axis] + part.extent[axis]; ++one.origin[axis]) {
      const node_ptr extremes = reduced(call, cropped(call, input, slabs_of(one)), axis, how);
      store_at(call, *reshaped(extremes, one.extent), *room.output, seen_from(part, one).origin);
    }
    return room.contents;
  };
  part_rules parts{how.name, input->lengths(), [&](lane& on, const box& part) { input->fetch(on, slabs_of(part)); }};
  parts.domain[axis] = divide_up(length, slab);
  return reduced_on_workers(call, call.workers()->stage(call, {parts, input->type(), make}), axis, how);
}

/// As `reduced`. The result may be `target` itself, already written.
node_ptr reduce_towards(context& call, const node_ptr& input, std::optional<int> axis, const reduction& how,
                        const stored* target) {
  const shape& lengths = input->lengths();
  const shape kept = axis ? erased(lengths, *axis) : shape{};
  tally_request request{.name = how.name, .length = axis ? lengths[*axis] : input->count(), .filter = how.filter};
  request.outer = request.period = axis ? product(lengths, 0, *axis) : 1;
  request.inner = axis ? product(lengths, *axis + 1, lengths.rank()) : 1;
  if (request.length == 0 && how.what >= statistic::min) {
    checker(how.name).refuse("the {} is empty, so it has no extreme.", axis ? "axis" : "array");
  }

  const i64 budget = call.host_budget();
  const i64 most_tallies = std::clamp<i64>(budget / (64 * kib), 1, 2048);
  if (!axis || (kept.count() > 0 && kept.count() <= most_tallies && request.length >= 64 * kept.count())) {
    temporary results = fold_lines(call, input, request, how, how.first_index, target);
    if (target != nullptr && results.owner) results = call.copy_near_output(results, target->elements);
    return reshaped(memory_node(results, results.owner), kept);
  }
  if (kept.count() > 0 && is_on_workers(call, *input)) return reduced_on_workers(call, input, *axis, how);
  if (kept.count() > 0 && (request.length * size_of(input->type()) > budget / 8 || request.length >= i64{1} << 31)) {
    return reshaped(fold_in_groups(call, input, request, how, most_tallies), kept);
  }
  return std::make_shared<reduce_node>(call, input, *axis, how);
}

}  // namespace

dtype result_type(statistic what, dtype input) {
  if (what == statistic::sum && !is_float(input)) return is_signed_integer(input) ? dtype::i64 : dtype::u64;
  if (what >= statistic::argmin) return dtype::i64;
  return what >= statistic::min ? input : dtype::f64;
}

shape grouped_shape(const checker& check, const shape& input, const grouping& along, bool keepdims) {
  if (along.cut) {
    if (keepdims) check.refuse("segments count through the flattened array, which has no axes to keep.");
    check_offsets(check, along.cut->offsets.type(), along.cut->offsets.shape());
    return {along.cut->offsets.size() - 1};
  }
  shape lengths = input;
  for (const i64 given : along.indices) {
    const int axis = check.axis(static_cast<int>(std::clamp<i64>(given, -999, 999)), input.rank());
    if (std::exchange(lengths[axis], -1) < 0) check.refuse("the axis {} comes twice.", axis);
  }
  shape kept;
  for (const i64 length : lengths) {
    if (length >= 0 || keepdims) kept.push_back(length < 0 ? 1 : length);
  }
  return kept;
}

grouped_input::grouped_input(context& call, const checker& check, const node_ptr& input, const shape& axes,
                             bool keepdims)
    : values(input), kept(grouped_shape(check, input->lengths(), tilewave::axes(axes), keepdims)) {
  const shape& lengths = input->lengths();
  if (axes.rank() == 1) {
    axis = check.axis(static_cast<int>(axes[0]), input->rank());
    return;
  }
  shape order;
  shape reduced;
  for (int each = 0; each < input->rank(); ++each) {
    const bool is_named = std::ranges::count(axes, each) + std::ranges::count(axes, each - input->rank()) > 0;
    (is_named ? reduced : order).push_back(each);
  }
  if (order.rank() == 0) return;
  axis = 1;
  const auto first = static_cast<int>(reduced.rank() > 0 ? reduced[0] : 0);
  const int end = first + reduced.rank();
  if (reduced.rank() == 0 || reduced[reduced.rank() - 1] == end - 1) {
    values = reshaped(input,
                      {product(lengths, 0, first), product(lengths, first, end), product(lengths, end, input->rank())});
    return;
  }
  for (const i64 each : reduced) order.push_back(each);
  const node_ptr turned = permuted(call, input, order);
  values = reshaped(turned, {kept.count(), product(turned->lengths(), input->rank() - reduced.rank(), input->rank())});
}

tally_set gather_for(context& call, const node_ptr& input, statistic what, tally_request request) {
  if (what == statistic::stddev) return gather_spread(call, input, request);
  if (what <= statistic::mean) request.sums = gathering::sum;
  request.extremes = what >= statistic::min;
  request.argmin = what == statistic::argmin;
  request.argmax = what == statistic::argmax;
  return gather_tallies(call, input, request);
}

node_ptr reduced(context& call, const node_ptr& input, std::optional<int> axis, const reduction& how) {
  return reduce_towards(call, input, axis, how, nullptr);
}

void store_reduced(context& call, const node_ptr& input, std::optional<int> axis, const reduction& how,
                   const const_view& output) {
  const stored target = stored::find(output);
  const stored* const source = input->memory();
  // Tallies take a second launch to finish, which would be much of the time for so little.
  const gathering what = measure_for(how.what, input->type());
  const bool has_exact_sum = what == gathering::deviations || (what == gathering::sum && is_float(input->type()));
  const i64 bytes = input->bytes_in(input->lengths());
  const bool is_short = !axis && source != nullptr && source->where.is_gpu() && is_plain(source->elements) &&
                        !has_exact_sum && bytes > 0 && bytes <= std::min(4 * mib, call.host_budget() / 8);
  const node_ptr results = is_short ? std::make_shared<reduce_node>(call, flattened(input), 0, how)
                                    : reduce_towards(call, input, axis, how, &target);
  if (results->memory() != nullptr && results->memory()->bytes() == target.bytes()) return;
  store(call, *reshaped(results, output.shape()), memory_sink(target));
}

}  // namespace tilewave::detail
