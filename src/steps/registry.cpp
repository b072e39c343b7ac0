#include "steps/registry.hpp"

#include <algorithm>

namespace tilewave {
namespace {

using detail::step_entry;

const std::vector<step_entry>& entries() {
  using namespace detail;
  static const std::vector<step_entry> all = [] {
    std::vector<step_entry> joined;
    for (const auto family : {
             stretch_steps,
             tone_steps,
             light_steps,
             cast_steps,
             formula_steps,
             project_steps,
             transpose_steps,
             array_steps,
             warp_steps,
             resize_steps,
             crop_steps,
             filter_steps,
         }) {
      for (step_entry& entry : family()) joined.push_back(std::move(entry));
    }
    return joined;
  }();
  return all;
}

}  // namespace

const std::vector<step_description>& steps() {
  static const std::vector<step_description> all = [] {
    std::vector<step_description> descriptions;
    for (const step_entry& entry : entries()) descriptions.push_back(entry.description);
    return descriptions;
  }();
  return all;
}

pipeline& pipeline::step(std::string_view name, const std::vector<step_argument>& arguments) {
  for (const step_entry& entry : entries()) {
    const std::vector<std::string>& aliases = entry.description.aliases;
    if (entry.description.name != name && std::find(aliases.begin(), aliases.end(), name) == aliases.end()) continue;
    entry.append(*this, detail::step_arguments(entry.description, arguments));
    return *this;
  }
  detail::fail("there is no step \"{}\". See steps() for the list.", name);
}

}  // namespace tilewave
