// The rule of `meaning.hpp` for images that are joined.

#include <algorithm>

#include "core/layout.hpp"
#include "core/meaning.hpp"

namespace tilewave::detail {
namespace {

class joiner {
 public:
  joiner(std::span<const image_info> images, char axis, metadata& result)
      : images_(images), axis_(axis), result_(result) {}

  /// Keeps it if all that have one agree.
  template <class T>
  void keep_common(T metadata::* field) const {
    T& kept = result_.*field;
    for (const image_info& image : images_) {
      const T& own = image.metadata.*field;
      if (own == T{}) continue;
      if (kept != T{} && kept != own) return static_cast<void>(kept = {});
      kept = own;
    }
  }

  /// For a list with an item for each position along `its_axis`.
  template <class Item>
  void join(std::vector<Item> metadata::* field, char its_axis) const {
    if (its_axis != axis_) return keep_common(field);
    std::vector<Item> all;
    for (const image_info& image : images_) {
      std::vector<Item> own = image.metadata.*field;
      own.resize(static_cast<std::size_t>(length_of(image, axis_)));
      all.insert(all.end(), own.begin(), own.end());
    }
    result_.*field = std::ranges::count(all, Item{}) == std::ssize(all) ? std::vector<Item>{} : std::move(all);
  }

  /// Those that all have, and along `s` each band's own.
  void join_items() const {
    std::erase_if(result_.items, [&](const metadata_item& item) {
      if (item.band && axis_ == 's') return true;
      return !std::ranges::all_of(
          images_, [&](const image_info& image) { return std::ranges::count(image.metadata.items, item) > 0; });
    });
    for (int first = 0; const image_info& image : axis_ == 's' ? images_ : images_.first(0)) {
      for (const metadata_item& item : image.metadata.items) {
        if (item.band) result_.items.emplace_back(item).band = first + *item.band;
      }
      first += static_cast<int>(length_of(image, 's'));
    }
  }

 private:
  std::span<const image_info> images_;
  char axis_;
  metadata& result_;
};

image_info with_length(image_info image, char axis, i64 length) {
  if (axis_of(image, axis) < 0) {
    constexpr std::string_view order = "tzcyxs";
    const std::size_t position = std::min(image.axes.find_first_of(order.substr(order.find(axis))), image.axes.size());
    image.axes.insert(position, 1, axis);
    image.shape = inserted(image.shape, static_cast<int>(position), 1);
  }
  image.shape[axis_of(image, axis)] = length;
  return image;
}

}  // namespace

image_info as_joined(std::span<const image_info> images, char axis) {
  image_info result = images[0];
  metadata& known = result.metadata;
  i64 length = 0;
  for (const image_info& image : images) {
    length += length_of(image, axis);
    if (axis != 'y' && axis != 'x') result = with_place_of(std::move(result), image);
    result.white = std::max(result.white, image.white);
    known.classes &= image.metadata.classes;
    known.is_mask &= image.metadata.is_mask;
    known.calibration_lost |= image.metadata.calibration_lost;
  }
  result = with_length(std::move(result), axis, length);
  const joiner lists(images, axis, known);
  lists.join(&metadata::channels, 'c');
  lists.join(&metadata::displays, 'c');
  lists.join(&metadata::band_names, 's');
  lists.join(&metadata::band_displays, 's');
  lists.join(&metadata::calibrations, 's');
  lists.keep_common(&metadata::icc_profile);
  lists.keep_common(&metadata::colour_chunks);
  lists.join_items();
  if (axis != 's' && axis != 'y' && axis != 'x') known.plane_labels.clear();
  if (axis != 's') return result;

  known.stored_alpha = {};
  known.icc_profile.clear();
  known.colour_chunks.clear();
  const std::vector<display> shown = std::exchange(known.displays, {});
  if (std::ranges::none_of(shown, &display::is_palette)) known.displays = shown;
  // Three bytes are colours, as they are for `calc`.
  const bool are_bands = length == 4 || (length == 3 && result.type != dtype::u8);
  known.band_roles.assign(are_bands ? static_cast<std::size_t>(length) : 0, band_role::gray);
  return result;
}

}  // namespace tilewave::detail
