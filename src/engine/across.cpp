#include "engine/across.hpp"

#include <algorithm>
#include <cstring>

#include "engine/rearrange.hpp"
#include "engine/sink.hpp"

namespace tilewave::detail {
namespace {

/// Each stretch that is not zeros, after its start and its length.
message without_zeros(const message& state) {
  constexpr std::array<i64, 3> gap{};
  message packed;
  for (auto end = state.begin();;) {
    const auto first = std::find_if(end, state.end(), [](i64 word) { return word != 0; });
    if (first == state.end()) return packed;
    end = std::search(first, state.end(), gap.begin(), gap.end());
    packed.insert(packed.end(), {first - state.begin(), end - first});
    packed.insert(packed.end(), first, end);
  }
}

message with_zeros(const message& packed, i64 bytes) {
  message state(to_size(divide_up(bytes, 8)));
  for (auto next = packed.begin(); next != packed.end(); next += 2 + next[1])
    std::copy_n(next + 2, next[1], state.begin() + next[0]);
  return state;
}

std::byte* first_byte(message& state) { return reinterpret_cast<std::byte*>(state.data()); }

}  // namespace

part_rules parts_of(std::string name, std::vector<node_ptr> inputs) {
  std::erase(inputs, nullptr);
  return {std::move(name), inputs[0]->lengths(), [inputs](lane& on, const box& part) {
            for (const node_ptr& input : inputs) input->fetch(on, part);
          }};
}

node_ptr staged(context& call, const node_ptr& input) {
  return call.workers()->stage(call, {parts_of(input->label(), {input}), input->type(),
                                      [&](const box& part) { return cropped(call, input, part); }});
}

node_ptr staged_in_lines(context& call, const std::string& name, const node_ptr& input, int axis, dtype type,
                         bool keeps_axis, const std::function<node_ptr(const node_ptr&, const box&)>& work) {
  const auto lines_for = [&](const box& part) {
    return keeps_axis ? part : box{inserted(part.origin, axis, 0), inserted(part.extent, axis, input->lengths()[axis])};
  };
  const part_rules parts{.name = name,
                         .domain = keeps_axis ? input->lengths() : erased(input->lengths(), axis),
                         .trace =
                             [&](lane& on, const box& part) {
                               if (input->count() > 0) input->fetch(on, lines_for(part));
                             },
                         .whole_axes = keeps_axis ? 1U << static_cast<unsigned>(axis) : 0};
  return call.workers()->stage(
      call, {parts, type, [&](const box& part) { return work(cropped(call, input, lines_for(part)), part); }});
}

temporary fold_across(context& call, const part_rules& parts, i64 state_bytes,
                      const std::function<void(const box&, std::byte*)>& fill,
                      const std::function<void(std::byte*, const std::byte*)>& merge) {
  const auto summarise = [&](const box& part) {
    message state = with_zeros({}, state_bytes);
    fill(part, first_byte(state));
    return without_zeros(state);
  };
  const auto merge_all = [&](const std::vector<message>& states) {
    message total = with_zeros({}, state_bytes);
    for (const message& packed : states) {
      message state = with_zeros(packed, state_bytes);
      merge(first_byte(total), first_byte(state));
    }
    return without_zeros(total);
  };
  temporary total = call.allocate_zeros(state_bytes, location::host());
  if (parts.domain.count() == 0 || state_bytes == 0) return total;
  const message found = with_zeros(call.workers()->gather(call, {parts, summarise, merge_all}), state_bytes);
  std::memcpy(total.bytes(), found.data(), to_size(state_bytes));
  return total;
}

message message_of(context& call, const node& elements) {
  message words(to_size(elements.count()));
  if (words.empty()) return words;
  store(call, elements, view(words.data(), elements.type(), elements.lengths()));
  call.finish();
  return words;
}

node_ptr list_node(dtype type, std::span<const i64> elements) {
  const auto copy = std::make_shared<message>(elements.begin(), elements.end());
  return memory_node({const_view(copy->data(), type, {std::ssize(elements)}), location::host()}, copy);
}

}  // namespace tilewave::detail
