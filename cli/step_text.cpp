#include "step_text.hpp"

namespace tilewave::cli {

std::string_view heading(step_family family) {
  switch (family) {
    case step_family::tone: return "Steps for tone";
    case step_family::arithmetic: return "Steps for arithmetic";
    case step_family::geometry: return "Steps for geometry";
    case step_family::filter: return "Steps that filter";
    case step_family::reduce: return "Steps that reduce";
    case step_family::objects: return "Objects";
    case step_family::terrain: return "Terrain";
    case step_family::arrays: return "Steps for arrays";
    case step_family::graph: return "Steps that name, branch and save";
  }
  return {};
}

std::string example_of(const step_description& step) {
  return std::string("tilewave run in.tif out.") + (step.gives_table ? "csv " : "tif ") + step.example;
}

std::string default_text(const written_argument& argument) {
  if (argument.is_required()) return "";
  const argument_value& value = argument.parameter->default_value;
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  if (const auto* type = std::get_if<dtype>(&value)) return std::string(to_string(*type));
  std::string text;
  if (const auto* numbers = std::get_if<std::vector<scalar>>(&value)) {
    for (const scalar& number : *numbers) {
      if (!text.empty()) text += argument.parameter->separator;
      text += to_string(number);
    }
  }
  return text;
}

}  // namespace tilewave::cli
