#include <tilewave/command_line.hpp>

#include <fmt/format.h>

#include "core/text.hpp"

namespace tilewave {

std::vector<written_argument> written_arguments(const step_description& step) {
  std::vector<written_argument> all;
  for (const parameter_description& parameter : step.parameters) {
    if (parameter.kind == parameter_kind::rows) {
      all.push_back({parameter.row_name, parameter.placeholder, parameter.help, true, &parameter});
      all.push_back({parameter.name, "FILE", fmt::format("A table with a row for each --{}", parameter.row_name), false,
                     &parameter});
    } else {
      all.push_back({parameter.name, parameter.placeholder, parameter.help, parameter.is_repeated, &parameter});
    }
  }
  return all;
}

std::string synopsis(const written_argument& argument) {
  if (argument.is_positional()) return argument.placeholder;
  return fmt::format("--{}{}{}", argument.name, argument.placeholder.empty() ? "" : " ", argument.placeholder);
}

std::string synopsis(const step_description& step) {
  std::string line = step.name;
  for (const written_argument& argument : written_arguments(step)) {
    line += argument.is_required() ? " " + synopsis(argument) : " [" + synopsis(argument) + "]";
    if (argument.is_repeatable) line += "...";
  }
  return line;
}

std::vector<std::string> option_names(const step_description& step) {
  std::vector<std::string> names;
  for (const written_argument& argument : written_arguments(step)) {
    if (!argument.is_positional()) names.push_back("--" + argument.name);
  }
  return names;
}

std::vector<std::string> step_names() {
  std::vector<std::string> names;
  for (const step_description* step : steps()) {
    names.push_back(step->name);
    names.insert(names.end(), step->aliases.begin(), step->aliases.end());
  }
  return names;
}

bool is_option(std::string_view word) {
  if (word.size() < 2 || word[0] != '-') return false;
  const std::string first = detail::lower_case(word.substr(1, word.find(',') - 1));
  return !((word[1] >= '0' && word[1] <= '9') || word[1] == '.' || first == "inf" || first == "infinity" ||
           first == "nan");
}

}  // namespace tilewave
