#include <charconv>
#include <cmath>

#include "core/file_items.hpp"
#include "core/meaning.hpp"
#include "core/text.hpp"
#include "io/picture/units.hpp"
#include "io/zarr/attributes.hpp"
#include "io/zarr/ome.hpp"

namespace tilewave::detail {
namespace {

constexpr std::size_t most_levels = 64;

/// From an index along an axis to its position.
struct axis_map {
  double scale = 1;
  double shift = 0;
};

void apply_transformations(const document& owner, std::vector<axis_map>& maps) {
  const document& list = member(owner, "coordinateTransformations");
  for (const document& step : list.is_array() ? list : document::array()) {
    const std::string type = text_of(member(step, "type"));
    if (type == "identity") continue;
    if (type != "scale" && type != "translation") refuse("its transformation \"{}\" is not supported.", excerpt(type));
    const document& numbers = member(step, type);
    if (!numbers.is_array() || numbers.size() != maps.size() ||
        !std::all_of(numbers.begin(), numbers.end(), [](const document& each) { return each.is_number(); }))
      refuse_damaged(fmt::format("its {} is not a number for each axis", type));
    for (std::size_t axis = 0; axis < maps.size(); ++axis) {
      const auto number = numbers[axis].get<double>();
      axis_map& map = maps[axis];
      map =
          type == "scale" ? axis_map{map.scale * number, map.shift * number} : axis_map{map.scale, map.shift + number};
    }
  }
}

std::vector<axis_map> maps_of(const document& multiscale, std::size_t level, int rank) {
  std::vector<axis_map> maps(to_size(rank));
  apply_transformations(multiscale["datasets"][level], maps);
  apply_transformations(multiscale, maps);
  return maps;
}

/// Before version 0.3 there were always five, and in that one they were only names.
std::string letters_of(const document& axes, const shape& lengths) {
  if (axes.is_null() && lengths.rank() == 5) return "tczyx";
  if (!axes.is_array() || std::ssize(axes) != lengths.rank()) refuse_damaged("its axes are not those of its array");
  std::string letters;
  for (const document& axis : axes) {
    const std::string type = text_of(member(axis, "type"));
    const char named = axis_called(text_of(axis.is_string() ? axis : member(axis, "name")));
    letters += type == "time" ? 't' : type == "channel" ? 'c' : type == "space" && named < 'x' ? '\0' : named;
  }
  for (std::size_t axis = letters.size(); axis-- > 0;) {
    if (letters[axis] != 0 || member(axes[axis], "type") != "space") continue;
    for (const char letter : {'z', 'y', 'x'}) {
      if (letters.find(letter) == std::string::npos) letters[axis] = letter;
    }
  }
  return with_all_axes(letters, lengths);
}

void read_spacings(const document& axes, const std::vector<axis_map>& maps, image_info& image,
                   std::vector<std::string>& notes) {
  metadata& known = image.metadata;
  const auto unit_along = [&](char name) {
    const int axis = axis_of(image, name);
    return axis < 0 || !axes.is_array() ? std::string() : text_of(member(axes[to_size(axis)], "unit"));
  };
  const auto map_along = [&](char name) {
    const axis_map map = axis_of(image, name) < 0 ? axis_map{0} : maps[to_size(axis_of(image, name))];
    return std::isnormal(map.scale) && std::isfinite(map.shift) ? std::optional(map) : std::nullopt;
  };
  for (const char name : {'z', 'y', 'x'})
    known.unit = unit_along(name).empty() ? known.unit : usual_unit(unit_along(name));
  bool has_origin = false;
  std::vector<metadata_item> origin;
  for (const auto& [name, spacing] :
       {std::pair{'x', &known.spacing.x}, {'y', &known.spacing.y}, {'z', &known.spacing.z}}) {
    const std::optional<axis_map> map = map_along(name);
    if (!map) continue;
    // A scale of 1 without a unit is what is written for one that is not known.
    const std::string unit = usual_unit(unit_along(name));
    if (!unit.empty() || known.unit.empty() || map->scale != 1)
      *spacing = converted_length(std::abs(map->scale), unit.empty() ? known.unit : unit, known.unit);
    if (map->scale < 0)
      notes.push_back(fmt::format("its scale along {} is negative, so positions along it change their sign.", name));
    has_origin |= map->shift != 0;
    origin.push_back({fmt::format("{}origin", name), fmt::format("{}", centre_of_pixel(name) - map->shift / map->scale),
                      imagej_domain});
  }
  const auto is_one = [](std::optional<double> spacing) { return spacing.value_or(1) == 1; };
  if (known.unit.empty() && is_one(known.spacing.x) && is_one(known.spacing.y) && is_one(known.spacing.z))
    known.spacing = {};
  if (has_origin) known.items = origin;
  if (const std::optional<axis_map> time = map_along('t'); time && (time->scale != 1 || !unit_along('t').empty())) {
    const std::string_view symbol = ome_time_unit(unit_along('t'));
    set_interval(known, std::abs(time->scale), symbol.empty() ? unit_along('t') : std::string(symbol));
  }
}

/// Returns false after a slip.
bool read_channels(const document& list, image_info& image) {
  if (!list.is_array() || std::ssize(list) != length_of(image, 'c')) return list.empty();
  bool is_sound = true;
  metadata& known = image.metadata;
  for (const document& each : list) {
    channel& own = known.channels.emplace_back(channel{text_of(member(each, "label"))});
    std::string digits = text_of(member(each, "color"));
    std::erase(digits, '#');
    u32 bits = 0;
    if (digits.size() == 6 && std::from_chars(digits.data(), digits.data() + 6, bits, 16).ptr == digits.data() + 6) {
      own.colour = {static_cast<u8>(bits >> 16U), static_cast<u8>(bits >> 8U), static_cast<u8>(bits)};
    } else {
      is_sound &= member(each, "color").is_null();
    }
    const document& start = member(member(each, "window"), "start");
    const document& end = member(member(each, "window"), "end");
    display& shown = known.displays.emplace_back();
    if (start.is_number() && end.is_number() && start < end && (start != 0 || end != image.white.as<double>()))
      shown.range = {start.get<double>(), end.get<double>()};
  }
  if (std::ranges::count(known.channels, channel{}) == std::ssize(list)) known.channels.clear();
  if (std::ranges::count(known.displays, display{}) == std::ssize(list)) known.displays.clear();
  return is_sound;
}

}  // namespace

const document& ome_member(const zarr_node& group, std::string_view name) {
  const document& own = member(member(group.attributes, "ome"), name);
  return own.is_null() ? member(group.attributes, name) : own;
}

const document& multiscales_of(const zarr_node& group) {
  const document& list = ome_member(group, "multiscales");
  return !group.is_array && list.is_array() && !list.empty() && member(list[0], "datasets").is_array() ? list
                                                                                                       : member({}, "");
}

std::vector<std::string> level_keys(const zarr_node& group, const document& multiscale) {
  if (multiscale.contains("coordinateSystems")) refuse("it is an OME-Zarr after version 0.5, which is not supported.");
  const document& datasets = member(multiscale, "datasets");
  if (!datasets.is_array() || datasets.empty() || datasets.size() > most_levels)
    refuse_damaged("it has no list of 1 to 64 levels");
  std::vector<std::string> keys;
  for (const document& dataset : datasets) {
    const std::string path = text_of(member(dataset, "path"));
    std::string key = group.key;
    for (const std::string_view name : split(path, '/')) {
      if (name == ".." || path.starts_with('/') || path.find('\0') != std::string::npos)
        refuse("the path \"{}\" of a level leads out of the image.", excerpt(path));
      if (name != ".") key = key_in(key, name);
    }
    keys.push_back(key);
  }
  return keys;
}

image_info image_of_level(const zarr_node& group, const document& multiscale, std::size_t level,
                          const zarr_array& array, std::vector<std::string>& notes) {
  const document& axes = member(multiscale, "axes");
  const int rank = array.lengths.rank();
  image_info image{array.type, array.lengths, letters_of(axes, array.lengths), default_white(array.type)};
  read_own_attribute(group.attributes, image, notes);
  const metadata own = image.metadata;

  const std::vector<axis_map> maps = maps_of(multiscale, level, rank);
  metadata& known = image.metadata;
  known.items.clear();
  read_spacings(axes, maps, image, notes);
  known.items.insert(known.items.end(), own.items.begin(), own.items.end());
  if (const std::string name = text_of(member(multiscale, "name")); !name.empty() && name != "/")
    known.items.push_back({"Name", name, ome_domain});
  if (const int y = axis_of(image, 'y'), x = axis_of(image, 'x'); own.geotiff && level > 0 && y >= 0 && x >= 0) {
    const std::vector<axis_map> finest = maps_of(multiscale, 0, rank);
    const auto ratio = [&](int axis) { return maps[to_size(axis)].scale / finest[to_size(axis)].scale; };
    known.geotiff =
        with_plane(image, array.lengths[x], array.lengths[y], {ratio(x), 0, 0, 0, ratio(y), 0}, notes).metadata.geotiff;
  }
  if (own.geotiff && known.unit.empty()) known.spacing.x = known.spacing.y = std::nullopt;

  if (axis_of(image, 's') < 0) {
    known.channels.clear();
    known.displays.clear();
    if (!read_channels(member(ome_member(group, "omero"), "channels"), image))
      notes.emplace_back("some of its channels' names or colours do not fit the image, and are left out.");
    if (!own.displays.empty()) known.displays = own.displays;
  }
  known.classes |= !ome_member(group, "image-label").is_null();
  return image;
}

}  // namespace tilewave::detail
