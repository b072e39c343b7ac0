#include "io/format.hpp"

#include "core/text.hpp"
#include "io/jpeg/format.hpp"
#include "io/netpbm/format.hpp"
#include "io/npy/format.hpp"
#include "io/png/format.hpp"
#include "io/tiff/format.hpp"
#include "io/zarr/format.hpp"

namespace tilewave {
namespace detail {

const std::vector<file_format>& file_formats() {
  static const std::vector all{png_format(), jpeg_format(), tiff_format(), netpbm_format(),
                               npy_format(), cog_format(),  zarr_format(), ome_zarr_format()};
  return all;
}

const file_format* format_with_signature(std::string_view start) {
  for (const file_format& format : file_formats()) {
    if (format.has_signature != nullptr && format.has_signature(start)) return &format;
  }
  return nullptr;
}

std::string format_titles(const std::function<bool(const format_description&)>& wanted) {
  std::vector<std::string_view> titles;
  for (const file_format& format : file_formats()) {
    if (wanted(format.description)) titles.push_back(format.title);
  }
  std::string text;
  for (std::size_t index = 0; index < titles.size(); ++index) {
    if (index > 0) text += index + 1 == titles.size() ? " or " : ", ";
    text += titles[index];
  }
  return text;
}

}  // namespace detail

const std::vector<format_description>& formats() {
  static const auto all = [] {
    std::vector<format_description> descriptions;
    for (const detail::file_format& format : detail::file_formats()) descriptions.push_back(format.description);
    return descriptions;
  }();
  return all;
}

const format_description* format_named(std::string_view name_or_extension) {
  if (name_or_extension.starts_with('.')) name_or_extension.remove_prefix(1);
  const std::string word = detail::lower_case(name_or_extension);
  for (const format_description& format : formats()) {
    if (format.name == word || std::ranges::count(format.extensions, word) > 0) return &format;
  }
  return nullptr;
}

}  // namespace tilewave
