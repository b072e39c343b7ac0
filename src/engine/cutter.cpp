#include "engine/cutter.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace tilewave::detail {
namespace {

/// Nanoseconds of arithmetic that repay reading a halo of any size.
constexpr double arithmetic_worth_any_halo = 2e6;

}  // namespace

demand survey(const job& work, const shape& chunk, location worker) {
  demand need{.worker = worker};
  need.memory.add_state(work.state_bytes);
  work.survey(chunk, need);
  return need;
}

i64 count_chunks(const shape& domain, const shape& chunk) {
  i64 count = 1;
  for (int axis = 0; axis < domain.rank(); ++axis) count *= divide_up(domain[axis], chunk[axis]);
  return count;
}

cutter::choice cutter::cut(i64 lane_budget) const {
  choice best = cut_from({work_.domain, whole_}, lane_budget);
  if (!best.repeats_work || must_be_runs() || work_.domain.rank() < 3) return best;
  // Each single cut is cheaper across the rows than through a pixel's bands, but the tiles may end up as all halo.
  const int last = work_.domain.rank() - 1;
  for (auto start = halved_along({work_.domain, whole_}, last); start; start = halved_along(*start, last)) {
    const choice other = cut_from(*start, lane_budget);
    if (other.fits && (!best.fits || 2 * total_time(other) < total_time(best))) best = other;
  }
  best.repeats_work = true;
  return best;
}

double cutter::total_time(const choice& each) const {
  return each.need.effort.time() * static_cast<double>(count_chunks(work_.domain, each.chunk));
}

cutter::choice cutter::cut_from(choice current, i64 lane_budget) const {
  for (;;) {
    current.fits = current.need.memory.buffers + current.need.memory.codecs <= lane_budget;
    if (current.fits && bytes_touched(current.need) <= target_bytes_ &&
        current.need.effort.arithmetic <= most_arithmetic_)
      return current;
    std::optional<choice> next = halved_at_least_cost(current);
    if (!next || next->repeats_work) {
      if (std::optional<choice> lighter = halved_for_arithmetic(current)) next = lighter;
    }
    if (!next) return current;
    if (current.fits && next->repeats_work) return current;
    next->repeats_work |= current.repeats_work;
    current = *next;
  }
}

i64 cutter::bytes_touched(const demand& need) const {
  if (worker_.is_gpu()) return need.data.is_out_of_reach ? need.effort.traffic : need.memory.growing_buffers();
  return std::max(need.effort.traffic, need.memory.growing_buffers());
}

std::optional<cutter::choice> cutter::halved_along(const choice& current, int axis) const {
  const i64 length = current.chunk[axis];
  const i64 granule = axis == whole_.access.granule.axis ? whole_.access.granule.length : 1;
  // The survey of a store counts what cutting one of its chunks costs.
  const i64 stored = whole_.access.chunks.step_along(work_.domain, axis);
  const bool in_blocks = granule == 1 && work_.domain[axis] == whole_.access.block.axis_length;
  const bool cuts_block = in_blocks && length <= whole_.access.block.step;
  const i64 step = in_blocks && !cuts_block          ? whole_.access.block.step
                   : granule == 1 && length > stored ? stored
                                                     : granule;
  if (length <= step) return std::nullopt;
  choice next{current.chunk, {}};
  next.chunk[axis] = step * static_cast<i64>(std::bit_floor(static_cast<u64>((length - 1) / step)));
  next.need = survey(work_, next.chunk, worker_);
  const double share = static_cast<double>(next.chunk[axis]) / static_cast<double>(length);
  next.repeats_work = cuts_block || bytes_moved(next.need) > 1.4 * share * bytes_moved(current.need);
  return next;
}

double cutter::bytes_moved(const demand& need) const {
  return static_cast<double>(need.effort.traffic +
                             (worker_.is_gpu() && !whole_.data.is_out_of_reach ? need.memory.growing_buffers() : 0));
}

std::optional<cutter::choice> cutter::halved_at_least_cost(const choice& current) const {
  std::optional<choice> best;
  double best_score = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < current.chunk.rank(); ++axis) {
    const std::optional<choice> next = halved_along(current, axis);
    if (!next) continue;
    if (must_be_runs()) return next;
    // The work for each element, and a little more for short sides, whose cache lines are mostly wasted. The two
    // longest axes hold the rows and columns, and the others are cut first.
    const auto longer = std::count_if(work_.domain.begin(), work_.domain.end(),
                                      [&](i64 length) { return length > work_.domain[axis]; });
    const bool is_stack_axis = longer >= 2 && axis + 2 < current.chunk.rank();
    const bool is_sample_axis = longer >= 2 && axis + 1 == current.chunk.rank();
    const double shortness = is_stack_axis ? 0 : (is_sample_axis ? 64 : 1) / static_cast<double>(next->chunk[axis]);
    const double work = bytes_moved(next->need) + next->need.effort.seeking * core_bandwidth;
    const double score = work / static_cast<double>(next->chunk.count()) * (1 + shortness);
    if (score < best_score) {
      best = next;
      best_score = score;
    }
  }
  return best;
}

std::optional<cutter::choice> cutter::halved_for_arithmetic(const choice& current) const {
  if (current.need.effort.arithmetic <= std::max(most_arithmetic_, arithmetic_worth_any_halo)) return std::nullopt;
  const double longest = worker_.is_gpu() ? most_arithmetic_ : longest_uncancelled_time;
  std::optional<choice> best;
  double least_growth = current.need.effort.arithmetic > longest ? 1.4 : 1.05;
  for (int axis = 0; axis < current.chunk.rank(); ++axis) {
    const std::optional<choice> next = halved_along(current, axis);
    if (!next || (axis + 1 == current.chunk.rank() && next->chunk[axis] < 16)) continue;
    const double share = static_cast<double>(next->chunk[axis]) / static_cast<double>(current.chunk[axis]);
    const double growth = next->need.effort.time() / (share * current.need.effort.time());
    if (growth < least_growth && (!whole_.access.decodes_blocks || current.need.effort.arithmetic > longest)) {
      best = next;
      best->repeats_work = false;
      least_growth = growth;
    }
    if (must_be_runs()) break;
  }
  return best;
}

}  // namespace tilewave::detail
