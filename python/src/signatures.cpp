#include "signatures.hpp"

#include <algorithm>
#include <map>

#include "values.hpp"

namespace tilewave::python {
namespace {

using signatures = std::map<std::string, signature, std::less<>>;

std::string python_name(std::string name) {
  std::ranges::replace(name, '-', '_');
  const bool is_reserved = nb::cast<bool>(nb::module_::import_("keyword").attr("iskeyword")(to_python(name)));
  return is_reserved ? name + '_' : name;
}

std::vector<std::string> keywords_of(const parameter_description& parameter, const std::string& keyword) {
  return parameter.parts.empty() ? std::vector{keyword} : parameter.parts;
}

signature method_of(const step_description& step) {
  signature form{&step, python_name(step.name), "self", {}};
  for (const parameter_description& parameter : step.parameters) form.keywords.push_back(python_name(parameter.name));
  return form;
}

signature function_of(const step_description& step) {
  signature form = method_of(step);
  form.input = step.has_array_form ? "values" : "image";
  const auto second = std::ranges::find(step.parameters, parameter_kind::operand, &parameter_description::kind);
  if (step.has_array_form && second != step.parameters.end()) {
    form.input = "first";
    form.keywords[static_cast<std::size_t>(second - step.parameters.begin())] = "second";
  }
  return form;
}

signature with_leading(signature form) {
  const auto add = [&](const std::string& keyword) { form.leading.push_back(to_python(keyword).release()); };
  add(form.input);
  for (std::size_t i = 0; i < form.keywords.size(); ++i) {
    const parameter_description& parameter = form.step->parameters[i];
    if (parameter.is_leading) std::ranges::for_each(keywords_of(parameter, form.keywords[i]), add);
  }
  return form;
}

template <signature (*Make)(const step_description&)>
const signature& find_signature(std::string_view name) {
  static const signatures all = [] {
    signatures made;
    for (const step_description* step : steps()) {
      const signature form = with_leading(Make(*step));
      made.emplace(form.name, form);
      made.emplace(step->name, form);
    }
    return made;
  }();
  const auto found = all.find(name);
  if (found == all.end()) throw nb::value_error(("there is no step " + std::string(name) + ".").c_str());
  return found->second;
}

const char* kind_name(parameter_kind kind) {
  switch (kind) {
    case parameter_kind::flag: return "flag";
    case parameter_kind::numbers: return "numbers";
    case parameter_kind::integers: return "integers";
    case parameter_kind::word: return "word";
    case parameter_kind::type: return "type";
    case parameter_kind::image: return "image";
    case parameter_kind::operand: return "operand";
    case parameter_kind::rows: return "rows";
    case parameter_kind::name: return "name";
    case parameter_kind::path: break;
  }
  return "path";
}

nb::tuple texts(const std::vector<std::string>& values) {
  nb::list items;
  for (const std::string& value : values) items.append(to_python(value));
  return nb::tuple(items);
}

nb::dict describe(const parameter_description& parameter, const std::string& keyword) {
  nb::dict fields;
  fields["keywords"] = texts(keywords_of(parameter, keyword));
  fields["kind"] = kind_name(parameter.kind);
  fields["placeholder"] = to_python(parameter.placeholder);
  fields["help"] = to_python(parameter.help);
  fields["words"] = texts(parameter.words);
  fields["fewest"] = parameter.fewest;
  fields["most"] = parameter.most;
  fields["is_required"] = parameter.is_required;
  fields["is_leading"] = parameter.is_leading;
  fields["is_compared"] = parameter.inexact != inexact_number::nearest;
  fields["takes_names"] = parameter.takes_names;
  fields["takes_unit"] = parameter.takes_unit;
  fields["is_repeated"] = parameter.is_repeated;
  fields["default"] = to_python(parameter, parameter.default_value);
  return fields;
}

/// Its function takes any number of arrays by name, and no input.
bool has_own_function(const step_description& step) { return step.name == "calc"; }

nb::dict describe(const signature& form) {
  const step_description& step = *form.step;
  std::vector<std::string> aliases;
  for (const std::string& alias : step.aliases) aliases.push_back(python_name(alias));
  std::erase(aliases, form.name);
  nb::list parameters;
  for (std::size_t i = 0; i < step.parameters.size(); ++i)
    parameters.append(describe(step.parameters[i], form.keywords[i]));

  nb::dict fields;
  fields["name"] = to_python(form.name);
  fields["aliases"] = texts(aliases);
  fields["input"] = to_python(form.input);
  fields["flattens"] = step.family == step_family::arrays;
  fields["finds_objects"] = step.family == step_family::objects;
  fields["gives_table"] = step.gives_table;
  fields["keeps_plane"] = step.keeps_plane;
  fields["changes_quantity"] = step.changes_quantity;
  fields["summary"] = to_python(step.summary);
  fields["details"] = to_python(step.details);
  fields["example"] = to_python(step.example);
  fields["parameters"] = parameters;
  return fields;
}

}  // namespace

const signature& function_signature(std::string_view name) { return find_signature<function_of>(name); }
const signature& method_signature(std::string_view name) { return find_signature<method_of>(name); }

nb::list describe_signatures() {
  nb::list all;
  for (const step_description* step : steps()) {
    all.append(describe(method_signature(step->name)));
    if (step->family != step_family::graph && !has_own_function(*step))
      all.append(describe(function_signature(step->name)));
  }
  return all;
}

void name_arguments(const signature& form, const nb::tuple& given, const nb::dict& named) {
  const auto refuse = [&](const nb::str& problem) {
    throw nb::type_error((form.name + ": " + problem.c_str()).c_str());
  };
  if (given.size() > form.leading.size()) {
    nb::list all;
    for (const nb::handle keyword : form.leading) all.append(keyword);
    refuse(nb::str("it takes only {} by position. Name the other arguments.").format(nb::str(", ").attr("join")(all)));
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (named.contains(form.leading[i]))
      refuse(nb::str("{} is given both by position and by name.").format(form.leading[i]));
    named[form.leading[i]] = given[i];
  }
}

step_call read_step(const signature& form, call& current, arguments& given) {
  step_call step{form.step->name};
  for (std::size_t i = 0; i < form.keywords.size(); ++i) {
    const parameter_description& parameter = form.step->parameters[i];
    if (parameter.is_repeated) {
      for (const operand& each : read_repeated(form.name, form.keywords[i], current, given))
        step.arguments.push_back({parameter.name, each});
      continue;
    }
    argument_value value = read_value(parameter, form.keywords[i], current, given);
    if (!std::holds_alternative<std::monostate>(value)) step.arguments.push_back({parameter.name, std::move(value)});
  }
  return step;
}

nb::tuple to_python(const step_call& step) {
  const signature& form = method_signature(step.name);
  nb::dict keywords;
  for (std::size_t i = 0; i < form.keywords.size(); ++i) {
    const parameter_description& parameter = form.step->parameters[i];
    nb::list all;
    for (const step_argument& argument : step.arguments) {
      if (argument.name == parameter.name) all.append(to_python(parameter, argument.value));
    }
    if (nb::len(all) == 0) continue;
    const nb::object value = parameter.is_repeated ? nb::object(nb::tuple(all)) : nb::object(all[0]);
    if (parameter.parts.empty()) keywords[form.keywords[i].c_str()] = value;
    for (std::size_t part = 0; part < parameter.parts.size(); ++part)
      keywords[parameter.parts[part].c_str()] = value[part];
  }
  return nb::make_tuple(to_python(form.name), keywords);
}

}  // namespace tilewave::python
