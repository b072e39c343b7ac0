#include <tilewave/dot.hpp>

#include "engine/fold.hpp"
#include "engine/sink.hpp"
#include "graph/inner.hpp"
#include "kernels/dot.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/partial.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// A `product_sum`. `second` is null for squares.
temporary sum_of_products(context& call, const char* name, node_ptr first, node_ptr second) {
  if (second && first->lengths() != second->lengths())
    checker(name).refuse("the arrays must have one shape, not {} and {}.", to_string(first->lengths()),
                         to_string(second->lengths()));
  if (second && first->type() != second->type() && !is_long_integer(first->type()) &&
      !is_long_integer(second->type())) {
    const dtype common = std::max(real_type_for(first->type()), real_type_for(second->type()));
    first = cast_samples(first, common);
    second = cast_samples(second, common);
  }
  return fold(call, {.name = name,
                     .domain = first->lengths(),
                     .state_bytes = sizeof(product_sum),
                     .survey =
                         [&](const shape& extent, demand& need) {
                           first->survey_fetch(extent, need);
                           if (second) second->survey_fetch(extent, need);
                           need.effort.arithmetic += 0.5 * static_cast<double>(extent.count());
                         },
                     .add =
                         [&](lane& on, const box& region, std::byte* state) {
                           const std::byte* const own = first->fetch(on, region);
                           on.launch(dot_kernel{{first->type(), (second ? second : first)->type()},
                                                {own, second ? second->fetch(on, region) : own},
                                                region.count(),
                                                reinterpret_cast<product_sum*>(state)});
                         },
                     .merge =
                         [](std::byte* total, const std::byte* part) {
                           reinterpret_cast<product_sum*>(total)->merge(*reinterpret_cast<const product_sum*>(part));
                         }});
}

dtype dot_type(dtype first, dtype second) {
  return is_float(first) || is_float(second)                     ? dtype::f64
         : is_signed_integer(first) || is_signed_integer(second) ? dtype::i64
                                                                 : dtype::u64;
}

void store_sum(const char* name, const const_view& first, const const_view* second, const view& output,
               const executor& on) {
  const checker check(name);
  const dtype type = second != nullptr ? dot_type(first.type(), second->type()) : dtype::f64;
  check.output(output, type, output.size() == 1 ? output.shape() : shape{});
  context call(on);
  call.allow_enqueueing();
  const temporary sum =
      sum_of_products(call, name, memory_node(first), second != nullptr ? memory_node(*second) : nullptr);
  const stored target = stored::find(output);
  const temporary result = is_within_reach(target.where, sum.where) && is_plain(output)
                               ? temporary{target, nullptr}
                               : call.allocate(type, output.shape(), sum.where);
  const temporary code = type != dtype::f64 ? call.allocate_zeros(sizeof(u64), sum.where) : temporary{};
  call.launch_at(sum.where, finish_dot_kernel{reinterpret_cast<const product_sum*>(sum.bytes()), second == nullptr,
                                              type, result.bytes(), reinterpret_cast<u64*>(code.bytes())});
  if (code.owner) call.report_fault(name, code);
  if (result.owner) store(call, *memory_node(call.copy_near_output(result, output)), output);
  call.finish();
}

scalar nearest_dot(context& call, const node_ptr& first, const node_ptr& second) {
  const temporary total = call.on_host(sum_of_products(call, second ? "dot" : "norm", first, second));
  const auto& sum = *reinterpret_cast<const product_sum*>(total.bytes());
  if (!second) return sum.root();
  if (dot_type(first->type(), second->type()) == dtype::f64) return sum.nearest();
  i128 value = 0;
  if (!sum.as_integer(value))
    checker("dot").refuse<overflow_error>("the sum does not fit 126 bits. Cast an array to f64.");
  return value;
}

}  // namespace

scalar detail::dot_of(const lazy& first, const std::optional<lazy>& second, const executor& on) {
  context call(on);
  const node_ptr own = as_node(call, first).samples;
  return nearest_dot(call, own, second ? as_node(call, *second).samples : nullptr);
}

scalar dot(const const_view& first, const const_view& second, const executor& on) {
  context call(on);
  return nearest_dot(call, memory_node(first), memory_node(second));
}

void dot(const const_view& first, const const_view& second, const view& output, const executor& on) {
  store_sum("dot", first, &second, output, on);
}

double norm(const const_view& input, const executor& on) {
  context call(on);
  return nearest_dot(call, memory_node(input), nullptr).as<double>();
}

void norm(const const_view& input, const view& output, const executor& on) {
  store_sum("norm", input, nullptr, output, on);
}

}  // namespace tilewave
