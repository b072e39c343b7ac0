#include "operations/calc/warp_code.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace tilewave::detail {
namespace {

/// So many sources are fetched together, and at most as many again are lasting.
constexpr int fetches_at_once = 4;

/// An instruction's result, or its effect.
struct value {
  instruction made;
  std::array<int, 3> operands{};  ///< Positions of values, or constants as the instruction numbers them.
  int operand_count = 0;
  int last_reader = 0;
  u16 slot = 0;
  bool is_lasting = false;
};

int operand_count_of(calc_op op) {
  return op < calc_op::load ? operands_of(op) : op == calc_op::load || op == calc_op::position ? 0 : 1;
}

std::vector<value> values_of(const calc_code& code) {
  std::vector<value> values;
  std::vector<int> in_register(static_cast<std::size_t>(code.registers));
  for (const instruction& step : std::span(static_cast<const instruction*>(code.table.data()), code.length)) {
    const auto position = static_cast<int>(values.size());
    value next{.made = step, .operand_count = operand_count_of(step.op)};
    for (int i = 0; i < next.operand_count; ++i) {
      const int read = next.operands.at(i) = step.operands[i] < 0 ? step.operands[i] : in_register.at(step.operands[i]);
      if (read >= 0) values.at(read).last_reader = position;
    }
    if (step.op < calc_op::store) in_register.at(step.to) = position;
    values.push_back(next);
  }
  return values;
}

class warp_writer {
 public:
  warp_writer(const calc_code& code, const source_set& lasting, int word_bytes)
      : constants_(static_cast<const instruction*>(code.table.data()) + code.length), values_(values_of(code)) {
    written_.word_bytes = word_bytes;
    for (value& each : values_) {
      if (each.made.op != calc_op::load || !lasting[each.made.source] || written_.lasting == fetches_at_once) continue;
      each.is_lasting = true;
      fetch(each);
      ++written_.lasting;
    }
    if (written_.lasting > 0) steps_.back().operand |= warp_step::then_wait;
    for (int position = 0; position < std::ssize(values_); ++position) write(position);
    append(warp_step::end, 0, 0, 0);
    written_.slots = static_cast<int>(is_taken_.size());
  }

  [[nodiscard]] const warp_code& written() const { return written_; }
  [[nodiscard]] const std::vector<warp_step>& steps() const { return steps_; }

 private:
  static bool is_unfetched(const value& each) { return each.made.op == calc_op::load && each.slot == 0; }

  u16 take_slot() {
    const auto found = std::ranges::find(is_taken_, false) - is_taken_.begin();
    if (found == std::ssize(is_taken_)) is_taken_.push_back(false);
    is_taken_.at(found) = true;
    return static_cast<u16>(found + 1);
  }

  void free_slot(value& of) {
    if (of.slot != 0 && !of.is_lasting) is_taken_.at(of.slot - 1) = false;
    of.slot = 0;
    of.is_lasting = false;
  }

  void append(int route, u16 first, int other, u64 operand) {
    steps_.push_back({static_cast<u16>(route), first, 0, static_cast<u16>(other), operand});
  }

  void fetch(value& loaded) {
    loaded.slot = take_slot();
    append(warp_step::fetch + static_cast<int>(loaded.made.type), 0, loaded.made.source,
           warp_step::band_and_slot(loaded.made.band, loaded.slot));
  }

  void fetch_from(int position) {
    for (int count = 0; position < std::ssize(values_) && count < fetches_at_once; ++position) {
      if (!is_unfetched(values_.at(position))) continue;
      fetch(values_.at(position));
      ++count;
    }
    steps_.back().operand |= warp_step::then_wait;
  }

  /// The slot of a value. If it has none it is the latest, and the step that made it now keeps it.
  u16 slot_of(int position) {
    value& kept = values_.at(position);
    if (kept.slot == 0) steps_.at(maker_of_latest_).keep += kept.slot = take_slot();
    return kept.slot;
  }

  /// The next step makes the value at `position` the latest. The one before is kept if any reads it after `reader`.
  void replace_latest(int position, int reader) {
    if (position == latest_) return;
    if (latest_ >= 0 && values_.at(latest_).last_reader > reader) slot_of(latest_);
    maker_of_latest_ = steps_.size();
    latest_ = position;
  }

  [[nodiscard]] u64 bits_of_constant(int operand) const {
    const instruction& constant = constants_[-1 - operand];
    return written_.word_bytes == 16 ? static_cast<u64>(-1 - operand) : cast_bits<std::array<u64, 2>>(constant)[0];
  }

  /// What `warp_step::first` must be for the instruction at `reader` to start from `operand`.
  u16 start_from(int operand, int reader) {
    if (operand >= 0) return operand == latest_ ? 0 : slot_of(operand);
    replace_latest(-1, reader - 1);
    append(warp_step::fill, 0, 0, bits_of_constant(operand));
    return 0;
  }

  void write_load(int position) {
    value& loaded = values_.at(position);
    if (is_unfetched(loaded)) fetch_from(position);
    if (size_of(loaded.made.type) == written_.word_bytes) return;
    replace_latest(position, position);
    append(warp_step::widen + static_cast<int>(loaded.made.type), 0, loaded.slot, 0);
    free_slot(loaded);
  }

  void write_formula(int position) {
    const value& each = values_.at(position);
    auto [first, second, condition] = each.operands;
    if (each.made.op == calc_op::to_real32 && each.made.how == held::int32 && first >= 0 && first == latest_ &&
        values_.at(first).last_reader == position && maker_of_latest_ + 1 == steps_.size() && steps_.back().keep == 0) {
      steps_.back().keep = warp_step::then_real;
      latest_ = position;
      return;
    }
    warp_form shape;
    u64 operand = 0;
    if (each.operand_count > 1) {
      const bool swaps = second >= 0 && (first < 0 || (second == latest_ && first != latest_));
      if (swaps) std::swap(first, second);
      shape = {.is_reversed = swaps && !is_commutative(each.made.op), .has_constant = second < 0};
      operand = second < 0 ? bits_of_constant(second) : slot_of(second);
    }
    const int other = each.operand_count > 2 ? slot_of(condition) : shape.number();
    const u16 start = start_from(first, position);
    replace_latest(position, position);
    append(warp_step::route_of(each.made.op, each.made.how, shape), start, other, operand);
  }

  void write_effect(int position) {
    const value& each = values_.at(position);
    const u16 start = start_from(each.operands[0], position);
    replace_latest(std::max(each.operands[0], -1), position);
    if (each.made.op != calc_op::store) return append(warp_step::raise, start, static_cast<int>(each.made.op), 0);
    if (latest_ >= 0 && values_.at(latest_).last_reader > position) slot_of(latest_);
    // Its operand is in the threads' registers by then, so a slot that only that held will do.
    free_operands(position);
    const u16 room = take_slot();
    is_taken_.at(room - 1) = false;
    append(warp_step::store + static_cast<int>(each.made.type), start, 0,
           warp_step::band_and_slot(each.made.band, room));
  }

  void free_operands(int reader) {
    const value& each = values_.at(reader);
    for (const int read : std::span(each.operands).first(each.operand_count)) {
      if (read >= 0 && values_.at(read).last_reader == reader) free_slot(values_.at(read));
    }
  }

  void write(int position) {
    value& each = values_.at(position);
    if (each.made.op == calc_op::load) return write_load(position);
    if (each.made.op == calc_op::position)
      return append(warp_step::position, 0, each.made.source, each.slot = take_slot());
    each.made.op < calc_op::load ? write_formula(position) : write_effect(position);
    free_operands(position);
  }

  const instruction* constants_;
  std::vector<value> values_;
  std::vector<warp_step> steps_;
  std::vector<bool> is_taken_;
  warp_code written_;
  int latest_ = -1;
  std::size_t maker_of_latest_ = 0;
};

}  // namespace

calc_code with_warp_code(const calc_code& code, const source_set& lasting) {
  warp_writer writer(code, lasting, code.slot_bytes);
  if (writer.written().slots > warp_code::most_shared_slots) writer = warp_writer(code, lasting, 16);
  calc_code both = code;
  both.for_warps = writer.written();
  both.for_warps.start = static_cast<int>(code.table.size() / 2);
  static_assert(sizeof(warp_step) == sizeof(instruction));
  both.table = array(dtype::u64, {code.table.size() + 2 * std::ssize(writer.steps())});
  u64* const after =
      std::copy_n(static_cast<const u64*>(code.table.data()), code.table.size(), static_cast<u64*>(both.table.data()));
  std::ranges::copy(writer.steps(), reinterpret_cast<warp_step*>(after));
  return both;
}

}  // namespace tilewave::detail
