#include "operations/reduce/tally.hpp"

#include <cmath>

#include <cstring>
#include "core/scalar.hpp"
#include "engine/across.hpp"
#include "engine/fold.hpp"
#include "engine/rearrange.hpp"
#include "engine/spool.hpp"

namespace tilewave::detail {
namespace {

i64 bytes_for(i64 count, bool has_wide_sums) {
  return count * static_cast<i64>(sizeof(tally) + (has_wide_sums ? sizeof(wide_sum) : 0));
}

/// Merges entry `from` of memory laid out as `layout` into entry `to` of a set of `count`.
void merge_one(const tally_set& layout, std::byte* total, i64 to, i64 count, const std::byte* part, i64 from) {
  auto* const totals = reinterpret_cast<tally*>(total);
  const auto* const parts = reinterpret_cast<const tally*>(part);
  merge_tallies_kernel{layout.type, totals + to, parts + from, 1}.on_cpu();
  if (!layout.has_wide_sums) return;
  reinterpret_cast<wide_sum*>(totals + count)[to].merge(reinterpret_cast<const wide_sum*>(parts + layout.count)[from]);
}

/// Adds one chunk to the tallies at `state`.
void add_chunk(lane& on, const node& lines, const box& region, const tally_request& request, const tally_set& layout,
               std::byte* state) {
  const window found = lines.expose(on, region, region.extent[2] == 1 ? 2 : 1);
  const i64 width = size_of(lines.type());
  const reduction_input input{.type = lines.type(),
                              .data = found.data,
                              .outer = region.extent[0],
                              .length = region.extent[1],
                              .inner = region.extent[2],
                              .outer_stride = found.strides[0] / width,
                              .length_stride = region.extent[2] == 1 ? 1 : found.strides[1] / width,
                              .filter = request.filter};
  const tally_index index{region.origin[0], request.period, region.origin[2], request.inner};
  auto* const totals = reinterpret_cast<tally*>(state);
  if (request.sums) {
    on.launch(reduce_kernel{
        .input = input,
        .what = *request.sums,
        .centres = request.centres ? reinterpret_cast<const centre*>(on.table(*request.centres)) : nullptr,
        .tallies = totals,
        .sums = layout.has_wide_sums ? reinterpret_cast<wide_sum*>(totals + layout.count) : nullptr,
        .index = index});
  }
  if (!request.argmin && !request.argmax) {
    if (request.extremes)
      on.launch(reduce_kernel{.input = input, .what = gathering::extremes, .tallies = totals, .index = index});
    return;
  }

  // Find the chunk's own extremes and then, while it is still at hand, the places of those that set a record.
  auto* const own = reinterpret_cast<tally*>(on.zeros(bytes_for(layout.count, false)));
  on.launch(reduce_kernel{.input = input, .what = gathering::extremes, .tallies = own, .index = index});
  locate_kernel locate{
      .input = input, .tallies = own, .earlier = totals, .index = index, .first_position = region.origin[1]};
  // One line may have been cut into rows.
  if (request.flat_positions || lines.lengths()[1] != request.length) {
    locate.first_position = flat_index({region.origin[0], region.origin[1], 0}, lines.lengths());
    locate.outer_step = lines.lengths()[1] * request.inner;
    locate.step = request.inner;
  }
  for (const bool largest : {false, true}) {
    locate.largest = largest;
    if (largest ? request.argmax : request.argmin) on.launch(locate);
  }
  on.launch(merge_tallies_kernel{lines.type(), totals, own, layout.count});
}

/// The input as [outer, length, inner]. Long rows with gaps between them are read where they lie, into one tally.
node_ptr lines_of(const node_ptr& input, const tally_request& request) {
  node_ptr lines = reshaped(input, {request.outer, request.length, request.inner});
  if (request.outer * request.inner != 1 || input->memory() == nullptr || lines->memory() != nullptr) return lines;
  const shape& lengths = input->lengths();
  for (int axis = 1; axis < lengths.rank(); ++axis) {
    const i64 row = product(lengths, axis, lengths.rank());
    if (row * size_of(input->type()) < 2 * kib) break;
    node_ptr rows = reshaped(input, {request.length / row, row, 1});
    if (rows->memory() != nullptr) return rows;
  }
  return lines;
}

}  // namespace

value_filter make_filter(dtype type, skip special, const std::optional<scalar>& nodata) {
  value_filter filter;
  const std::optional<scalar> marker = nodata ? as_element(*nodata, type) : std::nullopt;
  const bool marker_is_nan = marker && std::isnan(marker->as<double>());
  with_type(type, [&]<class T>(T) {
    if constexpr (is_real<T>) {
      if (special != skip::nothing || marker_is_nan) {
        const u64 last = to_key(infinity<T>()) - (special == skip::not_finite ? 1U : 0U);
        filter.first = static_cast<bits_of<T>>(~last);
        filter.span = last - filter.first;
        filter.active = true;
      }
    }
    if (marker && !marker_is_nan) {
      const bool both_zeros = is_real<T> && *marker == 0;
      filter.nodata_first = both_zeros ? sign_bit<T> - 1U : to_key(marker->as<T>());
      filter.nodata_count = both_zeros ? 2 : 1;
      filter.active = true;
    }
  });
  return filter;
}

tally_set tally_set::on_host(context& call) const {
  tally_set moved = *this;
  moved.memory = call.on_host(memory);
  if (centres) moved.centres = call.on_host(*centres);
  return moved;
}

finish_kernel tally_set::finisher(i64 first, i64 how_many, const result_writer& results) const {
  return {.type = type,
          .tallies = tallies() + first,
          .sums = has_wide_sums ? sums() + first : nullptr,
          .centres = centres ? reinterpret_cast<const centre*>(centres->bytes()) + first : nullptr,
          .count = how_many,
          .length = length,
          .results = results};
}

temporary tally_set::find_centres(context& call) const {
  temporary found = call.allocate_zeros(count * i64{sizeof(centre)}, memory.where);
  finish(call, {.what = statistic::centre, .output = found.bytes()});
  return found;
}

scalar tally_set::sum(i64 index) const {
  return has_wide_sums ? scalar(sums()[index].rounded()) : scalar(static_cast<i128>(wide_value(tallies()[index].sum)));
}

std::optional<scalar> tally_set::extreme(i64 index, statistic what) const {
  if (!has_extremes(tallies()[index])) return std::nullopt;
  const auto bits = result<u64>(index, what);
  return load_scalar(type, &bits);
}

tally_set tally_set::merged(context& call) const {
  tally_set all{call.allocate_zeros(bytes_for(1, has_wide_sums), location::host()), type, 1, length * count,
                has_wide_sums};
  for (i64 i = 0; i < count; ++i) merge_one(*this, all.memory.bytes(), 0, 1, memory.bytes(), i);
  return all;
}

tally_set gather_tallies(context& call, const node_ptr& input, const tally_request& request) {
  const dtype type = input->type();
  tally_set result{.type = type,
                   .count = request.period * request.inner,
                   .length = request.period == 0 ? 0 : request.outer / request.period * request.length,
                   .has_wide_sums = request.sums == gathering::deviations || (request.sums && is_float(type))};
  const bool has_positions = request.argmin || request.argmax;
  const auto merge = [&](std::byte* total, const std::byte* part) {
    for (i64 i = 0; i < result.count; ++i) merge_one(result, total, i, result.count, part, i);
  };
  // One tally takes the blocks as they lie, where its line would cut across them.
  if (request.outer * request.inner == 1 && !has_positions && is_on_workers(call, *input)) {
    const auto fill = [&](const box& part, std::byte* state) {
      tally_request own = request;
      own.length = part.count();
      const temporary found = call.on_host(gather_tallies(call, cropped(call, input, part), own).memory);
      std::memcpy(state, found.bytes(), to_size(bytes_for(1, result.has_wide_sums)));
    };
    result.memory = fold_across(call, parts_of(request.name, {input}), bytes_for(1, result.has_wide_sums), fill, merge);
    result.centres = request.centres;
    return result;
  }
  const node_ptr lines = lines_of(for_reading_in_order(call, input), request);
  result.memory = fold(call, {.name = join_labels(input->label(), request.name),
                              .domain = lines->lengths(),
                              .state_bytes = bytes_for(result.count, result.has_wide_sums),
                              .survey =
                                  [&](const shape& extent, demand& need) {
                                    lines->survey_expose(extent, extent[2] == 1 ? 2 : 1, need);
                                    if (request.centres) need.memory.tables += request.centres->elements.size();
                                    if (!has_positions) return;
                                    need.memory.add_state(bytes_for(result.count, false));
                                    // Ties go to the earlier chunk, so chunks must be runs.
                                    need.access.prefers_tiles = false;
                                  },
                              .add = [&](lane& on, const box& region,
                                         std::byte* state) { add_chunk(on, *lines, region, request, result, state); },
                              .merge = merge});
  if (request.centres) result.centres = call.copy_to(*request.centres, result.memory.where);
  return result;
}

tally_set gather_spread(context& call, node_ptr input, tally_request request) {
  request.sums = gathering::moments;
  if (has_exact_moments(input->type())) return gather_tallies(call, input, request);
  input = for_rereading(call, input);
  tally_request first_pass = request;
  first_pass.name = "mean";
  first_pass.sums = gathering::sum;
  first_pass.extremes = input->type() == dtype::f64;
  request.centres = gather_tallies(call, input, first_pass).find_centres(call);
  request.sums = gathering::deviations;
  return gather_tallies(call, input, request);
}

}  // namespace tilewave::detail
