#include "core/plane_meaning.hpp"

#include <charconv>

#include <fmt/format.h>

#include "core/file_items.hpp"

namespace tilewave::detail {
namespace {

/// Replaces the number in one of ImageJ's items by `(number - start) / step`.
void rescale_item(metadata& known, std::string_view name, double start, double step) {
  for (metadata_item& item : known.items) {
    if (item.domain != imagej_domain || item.name != name) continue;
    double number = 0;
    std::from_chars(item.value.data(), item.value.data() + item.value.size(), number);
    item.value = fmt::format("{}", (number - start) / step);
  }
}

void erase_imagej_items(metadata& known, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) erase_item(known, imagej_domain, name);
}

void pick_slices(metadata& known, std::span<const i64> indices) {
  const i64 step = indices.size() > 1 ? indices[1] - indices[0] : 1;
  if (step == 0 || std::ranges::adjacent_find(indices, [&](i64 a, i64 b) { return b - a != step; }) != indices.end())
    return erase_imagej_items(known, {"zorigin", "spacing", "zunit"});
  move_slices(known, static_cast<double>(indices[0]), static_cast<double>(step));
}

}  // namespace

i64 count_planes(const image_info& image) {
  return length_of(image, 't') * length_of(image, 'z') * length_of(image, 'c');
}

void pick_planes(image_info& image, char axis, std::span<const i64> indices) {
  if (axis == 'z' && !indices.empty()) pick_slices(image.metadata, indices);
  std::vector<std::string>& labels = image.metadata.plane_labels;
  if (std::ssize(labels) != count_planes(image)) return labels.clear();
  const i64 inner = (axis == 't' ? length_of(image, 'z') : 1) * (axis == 'c' ? 1 : length_of(image, 'c'));
  std::vector<std::string> kept;
  for (auto outer = labels.begin(); outer != labels.end(); outer += inner * length_of(image, axis)) {
    for (const i64 index : indices) kept.insert(kept.end(), outer + index * inner, outer + (index + 1) * inner);
  }
  labels = std::ranges::all_of(kept, &std::string::empty) ? std::vector<std::string>{} : std::move(kept);
}

void merge_planes(metadata& known, char axis) {
  if (axis != 's') known.plane_labels.clear();
  if (axis == 'c') erase_imagej_items(known, {"mode"});
  if (axis == 'z' || axis == 'y' || axis == 'x') erase_imagej_items(known, {"zorigin", "spacing", "zunit"});
  if (axis == 'y' || axis == 'x') erase_imagej_items(known, {"xorigin", "yorigin", "yunit"});
}

void move_slices(metadata& known, double start, double step) {
  rescale_item(known, "zorigin", start, step);
  rescale_item(known, "spacing", 0, 1 / std::abs(step));
}

void move_origin(metadata& known, const pixel_map& output_to_input) {
  const auto [a, b, c, d, e, f] = output_to_input;
  if (b != 0 || d != 0) return erase_imagej_items(known, {"xorigin", "yorigin", "yunit"});
  rescale_item(known, "xorigin", c, a);
  rescale_item(known, "yorigin", f, e);
}

}  // namespace tilewave::detail
