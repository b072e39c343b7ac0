// From typed options or named arguments to an operation that is ready for its input, and back.

#include "core/float_mode.hpp"
#include "graph/operation.hpp"
#include "graph/parameter.hpp"
#include "graph/same_grid.hpp"

namespace tilewave::detail {
namespace {

std::shared_ptr<const void> checked(const operation& what, std::shared_ptr<void> options) {
  if (what.check) what.check(checker(what.description.name), options.get());
  return options;
}

/// A size, a sigma and a distance that every step allows.
constexpr int stand_in = 3;

bool is_absent(const argument_value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace

bound_step::bound_step(const step_use& use) : what(&step_named(use.name)) {
  const default_float_mode mode;
  options = checked(*what, what->copy_options(use.options));
}

bound_step::bound_step(const step_call& call) : what(&step_named(call.name)) {
  const default_float_mode mode;
  const step_description& step = what->description;
  const checker check(step.name);
  for (const step_argument& argument : call.arguments) {
    if (std::ranges::count(step.parameters, argument.name, &parameter_description::name) == 0)
      check.refuse("there is no option \"{}\". For example: {}", argument.name, step.example);
  }
  std::shared_ptr<void> given = what->copy_options(nullptr);
  for (auto access = what->parameters.begin(); const parameter_description& parameter : step.parameters) {
    int times = 0;
    for (const step_argument& argument : call.arguments) {
      if (argument.name != parameter.name || is_absent(argument.value)) continue;
      if (++times > 1 && parameter.kind != parameter_kind::rows && !parameter.is_repeated)
        check.refuse("{} is given twice. Keep one.", spelling_of(parameter));
      argument_value value = checked_argument(check, step, parameter, argument.value);
      if (parameter.takes_unit && std::holds_alternative<std::string>(value)) {
        with_units.emplace_back(access - what->parameters.begin(), std::get<std::string>(value));
        value = std::vector<scalar>{stand_in};
      }
      access->set(given.get(), value);
    }
    if (times == 0 && parameter.is_required)
      check.refuse("{} is missing. For example: {}", spelling_of(parameter), step.example);
    ++access;
  }
  options = checked(*what, std::move(given));
}

step_call bound_step::call() const {
  step_call made{what->description.name};
  for (std::size_t place = 0; place < what->parameters.size(); ++place) {
    const parameter_description& parameter = what->description.parameters[place];
    argument_value given = what->parameters[place].get(options.get());
    for (const auto& [its_place, lengths] : with_units) {
      if (its_place == place) given = lengths;
    }
    if (parameter.is_repeated) {
      for (const named_input& each : what->named_operands(options.get()))
        made.arguments.push_back({parameter.name, each.image});
    } else if (!is_absent(given) && (parameter.is_positional || !is_same_argument(given, parameter.default_value))) {
      made.arguments.push_back({parameter.name, std::move(given)});
    }
  }
  return made;
}

bound_step bound_step::for_output_of(dtype type) const {
  if (!what->result_type) return *this;
  bound_step typed = *this;
  std::shared_ptr<void> copy = what->copy_options(options.get());
  std::optional<dtype>& named = what->result_type(copy.get());
  named = named.value_or(type);
  typed.options = std::move(copy);
  return typed;
}

bound_step bound_step::for_input(const image_info& input) const {
  const default_float_mode mode;
  const checker check(what->description.name);
  std::shared_ptr<void> copy = what->copy_options(options.get());
  std::string origin;
  for (const auto& [place, lengths] : with_units) {
    const parameter_access& access = what->parameters[place];
    access.set(copy.get(), access.convert(check, parse_lengths(lengths).value(), input, options.get()));
    origin += fmt::format(" That is {} in this image's samples.", lengths);
  }
  try {
    return {*what, checked(*what, std::move(copy))};
  } catch (const invalid_argument& problem) {
    fail("{}{}", problem.what(), origin);
  }
}

bound_step bound_step::knowing(const std::vector<std::string>& names) const {
  std::shared_ptr<void> copy = what->copy_options(options.get());
  what->bind_names(copy.get(), names);
  return {*what, std::move(copy)};
}

vertex_ptr bound_step::apply(vertex_ptr input, const std::function<vertex_ptr(const operand&)>& vertex_of,
                             context* call) const {
  if (!with_units.empty() && input->kind() == value_kind::image)
    return for_input(input->image()).apply(input, vertex_of, call);
  std::vector<vertex_ptr> inputs;
  inputs.reserve(1 + what->operands.size());
  inputs.push_back(std::move(input));
  for_each_operand([&](const operand& given) {
    if (!std::holds_alternative<scalar>(given.value())) inputs.push_back(vertex_of(given));
  });
  for (std::size_t port = 1; what->shares_grid && port < inputs.size(); ++port) {
    if (inputs[0]->kind() == value_kind::image && inputs[port]->kind() == value_kind::image)
      check_same_grid(checker(what->description.name), inputs[0]->image(), inputs[port]->image());
  }
  return make_vertex(*what, options, std::move(inputs), call);
}

}  // namespace tilewave::detail
