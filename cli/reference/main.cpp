// Prints docs/reference.md. Its argument is the folder of the public headers, where it finds each step's declaration.

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../step_text.hpp"

namespace tilewave::cli {
namespace {

constexpr std::string_view introduction = R"(# Reference of steps

`tilewave help STEP` prints the same as this page. [Steps](steps.md) has pictures and explains the terms, and
[the command](command.md#graphs) shows how steps form a graph. `make docs` writes this page from the steps' descriptions.

- In Python, `tw` is the package, and each step is also a method of `tw.Pipeline`, without the image. Give the
  image, and the operand of arithmetic, by position. [Python](python.md) has the keywords that every function takes.
- In C++, `tw` is the namespace. The members of `options` are named after the arguments, with underscores for hyphens.
- As functions, the steps for arrays take arrays in place of files, and [count their axis](sorting.md#axes-and-segments).
)";

/// The text of each public header, by its name.
using headers = std::map<std::string, std::string>;

headers read_headers(const std::filesystem::path& folder) {
  headers all;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_regular_file())
      all[entry.path().filename()] = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
  }
  return all;
}

std::string identifier(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

std::string cell(std::string_view text) {
  std::string safe;
  for (const char letter : text) safe += letter == '|' ? "\\|" : std::string(1, letter);
  return safe;
}

std::string python_default(const parameter_description& parameter) {
  if (parameter.kind == parameter_kind::flag) return "False";
  if (const auto* word = std::get_if<std::string>(&parameter.default_value)) return '"' + *word + '"';
  if (const auto* type = std::get_if<dtype>(&parameter.default_value)) return fmt::format("\"{}\"", to_string(*type));
  const auto* numbers = std::get_if<std::vector<scalar>>(&parameter.default_value);
  if (numbers == nullptr) return "None";
  std::vector<std::string> texts;
  for (const scalar& number : *numbers) texts.push_back(to_string(number));
  return texts.size() == 1 ? texts[0] : fmt::format("({})", fmt::join(texts, ", "));
}

/// Its function takes any number of images by name, and no input.
bool takes_named_images(const step_description& step) { return step.name == "calc"; }

std::string python_call(const step_description& step) {
  const bool is_method = step.family == step_family::graph;
  std::vector<std::string> leading;
  std::vector<std::string> keywords;
  if (!is_method && !takes_named_images(step)) leading.emplace_back("image");
  for (const parameter_description& parameter : step.parameters) {
    std::vector<std::string>& list = parameter.is_leading ? leading : keywords;
    for (const std::string& part : parameter.parts) list.push_back(part + (parameter.is_required ? "" : "=None"));
    if (parameter.parts.empty())
      list.push_back(identifier(parameter.name) + (parameter.is_required ? "" : '=' + python_default(parameter)));
  }
  if (takes_named_images(step)) keywords.emplace_back("**images");
  if (!keywords.empty()) leading.push_back(fmt::format("*, {}", fmt::join(keywords, ", ")));
  // "as" is a keyword of Python.
  return fmt::format("`{}.{}{}({})`", is_method ? "pipeline" : "tw", identifier(step.name),
                     step.name == "as" ? "_" : "", fmt::join(leading, ", "));
}

/// A `step` object takes all its arguments as options, and a function takes the positional ones by position.
std::string cpp_call(const step_description& step, const headers& declared) {
  const bool is_method = step.family == step_family::graph;
  const std::string name = identifier(step.name);
  for (const auto& [header, text] : declared) {
    const auto has = [&](const std::string& part) { return text.find(part) != std::string::npos; };
    const bool is_object = has("> " + name + "{\"");
    const bool is_function =
        has("step " + name + '{') ||
        std::ranges::any_of(std::array{"image", "array", "keyed_values", "ranked_values", "value_counts"},
                            [&](const char* result) { return has(fmt::format("TILEWAVE_API {} {}(", result, name)); });
    if (is_method ? !has("pipeline& " + name + '(') : !is_object && !is_function) continue;

    std::vector<std::string> arguments;
    if (!is_method && !takes_named_images(step))
      arguments.emplace_back(step.family == step_family::arrays ? "array" : "image");
    bool has_options = false;
    for (const parameter_description& parameter : step.parameters) {
      if (parameter.is_positional && !is_object) {
        arguments.push_back(identifier(parameter.name));
      } else {
        has_options = true;
      }
    }
    if (takes_named_images(step)) arguments.emplace_back("images");
    if (has_options) arguments.emplace_back("options");
    return fmt::format("`{0}{1}({2})`, in [{3}](../include/tilewave/{3})", is_method ? "pipeline." : "tw::", name,
                       fmt::join(arguments, ", "), header);
  }
  throw std::runtime_error("no public header declares the step " + step.name);
}

std::string section(const step_description& step, const headers& declared) {
  std::string text = fmt::format("\n### {}\n\n{}.\n\n```sh\n{}\n```\n", step.name, step.summary, example_of(step));
  if (!step.details.empty()) text += '\n' + step.details + '\n';
  if (!step.parameters.empty()) text += "\n| Argument | Meaning | Default |\n|---|---|---|\n";
  for (const written_argument& argument : written_arguments(step)) {
    const std::string usual = default_text(argument);
    text += fmt::format("| `{}` | {} | {} |\n", cell(synopsis(argument)), cell(argument.help),
                        argument.is_required() ? "Required"
                        : usual.empty()        ? ""
                                               : '`' + cell(usual) + '`');
  }
  const std::string aliases =
      step.aliases.empty() ? "" : fmt::format(", also spelled `{}`", fmt::join(step.aliases, "`, `"));
  return text + fmt::format("\n- Command: `{}`{}\n- Python: {}\n- C++: {}\n", synopsis(step), aliases,
                            python_call(step), cpp_call(step, declared));
}

std::string page(const headers& declared) {
  std::string contents = "\n| Family | Steps |\n|---|---";
  std::string sections;
  std::optional<step_family> family;
  for (const step_description* step : steps()) {
    const bool starts_family = std::exchange(family, step->family) != step->family;
    contents += starts_family ? fmt::format("|\n| {} | ", heading(step->family)) : "";
    contents += fmt::format("[`{0}`](#{0}) ", step->name);
    sections += starts_family ? fmt::format("\n## {}\n", heading(step->family)) : "";
    sections += section(*step, declared);
  }
  return std::string(introduction) + contents + "|\n" + sections;
}

}  // namespace
}  // namespace tilewave::cli

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("give the folder include/tilewave");
    std::cout << tilewave::cli::page(tilewave::cli::read_headers(argv[1])) << std::flush;
    return std::cout ? 0 : 1;
  } catch (const std::exception& problem) {
    std::cerr << "tilewave-reference: " << problem.what() << ".\n";
    return 1;
  }
}
