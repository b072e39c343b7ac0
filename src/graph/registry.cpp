// Each operation adds itself when the library is loaded, so no list of them is kept by hand.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "graph/operation.hpp"

namespace tilewave {
namespace detail {
namespace {

struct registry {
  std::deque<operation> operations;
  std::vector<const operation*> steps;
};

/// It is never destroyed, so that a call from another library's destructor still finds it.
registry& everything() {
  static registry& all = *new registry;
  return all;
}

const operation* find_operation(std::string_view name) {
  static const auto& by_name = *[] {
    auto* const names = new std::map<std::string, const operation*, std::less<>>;
    for (const operation* step : everything().steps) {
      std::vector<std::string> spellings = step->description.aliases;
      spellings.push_back(step->description.name);
      for (std::string& spelling : spellings) {
        names->emplace(spelling, step);
        std::ranges::replace(spelling, '-', '_');
        names->emplace(spelling, step);
      }
    }
    return names;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace

void operation::add_parameter(parameter_description parameter, parameter_access access) {
  if (parameter.placeholder.empty()) parameter.placeholder = fmt::to_string(fmt::join(parameter.words, "|"));
  if (!parameter.is_required) parameter.default_value = access.get(copy_options(nullptr).get());
  description.parameters.push_back(std::move(parameter));
  parameters.push_back(std::move(access));
}

operation& add_operation(step_description description, bool is_step) {
  constexpr std::array in_place{step_family::tone, step_family::arithmetic, step_family::filter, step_family::objects,
                                step_family::terrain};
  description.keeps_plane = std::ranges::count(in_place, description.family) > 0;
  operation& added = everything().operations.emplace_back(operation{.description = std::move(description)});
  if (is_step) everything().steps.push_back(&added);
  return added;
}

const operation& step_named(std::string_view name) {
  const operation* const found = find_operation(name);
  if (found == nullptr) fail("there is no step \"{}\". See steps() for the list.", name);
  return *found;
}

}  // namespace detail

const std::vector<const step_description*>& steps() {
  static const std::vector<const step_description*> all = [] {
    std::vector<const step_description*> listed;
    for (const detail::operation* step : detail::everything().steps) listed.push_back(&step->description);
    std::ranges::sort(listed, {}, [](const step_description* step) { return std::tie(step->family, step->name); });
    return listed;
  }();
  return all;
}

const step_description* find_step(std::string_view name) {
  const detail::operation* const found = detail::find_operation(name);
  return found == nullptr ? nullptr : &found->description;
}

}  // namespace tilewave
