#include "io/zarr/attributes.hpp"

#include "core/file_items.hpp"
#include "core/image.hpp"
#include "core/scalar.hpp"
#include "core/text.hpp"
#include "io/picture/picture.hpp"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json(); }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
};

namespace tilewave {

// NOLINTBEGIN: the macros' own code
NLOHMANN_JSON_SERIALIZE_ENUM(band_role, {{band_role::gray, "gray"},
                                         {band_role::red, "red"},
                                         {band_role::green, "green"},
                                         {band_role::blue, "blue"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(georeference, pixel_scale, tie_points, transformation, keys, key_numbers, key_text,
                                   rpc)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(axis_spacings, x, y, z, t)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(channel, name, colour)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(display, colours, is_palette, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(calibration, scale, offset, unit, is_imagej, curve, coefficients)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(metadata_item, name, value, domain, band)
// NOLINTEND

namespace detail {
namespace {

constexpr const char* own_name = "tilewave";

template <class Visit>
void for_each_field(metadata& known, const Visit& visit) {
  visit("spacing", known.spacing);
  visit("unit", known.unit);
  visit("time_unit", known.time_unit);
  visit("channels", known.channels);
  visit("displays", known.displays);
  visit("band_names", known.band_names);
  visit("band_displays", known.band_displays);
  visit("band_roles", known.band_roles);
  visit("calibrations", known.calibrations);
  visit("geotiff", known.geotiff);
  visit("classes", known.classes);
  visit("is_mask", known.is_mask);
  visit("items", known.items);
  visit("plane_labels", known.plane_labels);
}

/// In version 3 xarray writes a float's _FillValue as the Base64 of an f64.
std::optional<scalar> number_in(const document& value) {
  if (value.is_number()) return parse_scalar(value.dump());
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::string text = text_of(value);
  if (text.size() != 12 || text.find_first_not_of(digits) != 11) return std::nullopt;
  u128 bits = 0;
  for (const char digit : text.substr(0, 11)) bits = bits << 6U | digits.find(digit);
  return std::bit_cast<double>(__builtin_bswap64(static_cast<u64>(bits >> 2U)));
}

void read_xarray_attributes(const zarr_node& node, const zarr_array& array, image_info& image) {
  if (node.version == 2 && !array.axis_names.empty() && array.has_fill && array.type != dtype::boolean)
    image.nodata = load_scalar(array.type, &array.fill);
  for (const char* name : {"missing_value", "_FillValue"}) {
    if (const std::optional<scalar> value = number_in(member(node.attributes, name))) image.nodata = value;
  }
  const calibration how{.scale = number_in(member(node.attributes, "scale_factor")).value_or(1).as<double>(),
                        .offset = number_in(member(node.attributes, "add_offset")).value_or(0).as<double>()};
  if (how != calibration{} && length_of(image, 's') <= 65536)
    image.metadata.calibrations.assign(to_size(length_of(image, 's')), how);
}

}  // namespace

char axis_called(std::string_view name) {
  for (const std::string_view names :
       {"t|time|frame|frames|date", "z|depth|slice|slices|plane|planes|level|lev",
        "c|channel|channels|ch|band|bands|wavelength", "y|row|rows|lat|rlat|latitude|height|northing",
        "x|col|column|columns|lon|rlon|longitude|width|easting", "s|samples|rgb|rgba"}) {
    if (std::ranges::count(split(names, '|'), lower_case(name)) > 0) return names[0];
  }
  return 0;
}

std::string with_all_axes(std::string letters, const shape& lengths) {
  if (letters.find_first_not_of('\0') == std::string::npos) return bare_image(dtype::u8, lengths).axes;
  // Of "height" and "lat", the later one is the rows.
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    if (letters.rfind(letters[axis]) > axis) letters[axis] = 0;
  }
  for (std::size_t axis = letters.size(); axis-- > 0;) {
    const std::string_view choices = letters.find('x') < axis ? "csztyx" : "xyztcs";
    if (letters[axis] == 0) letters[axis] = choices[choices.find_first_not_of(letters)];
  }
  return letters;
}

image_info image_of_array(const zarr_node& node, const zarr_array& array, std::vector<std::string>& notes) {
  image_info image = bare_image(array.type, array.lengths);
  std::string letters;
  std::ranges::transform(array.axis_names, std::back_inserter(letters), axis_called);
  if (!letters.empty()) image = overridden(image, {.axes = with_all_axes(letters, array.lengths)});
  read_xarray_attributes(node, array, image);
  const auto is_latitude = [](const std::string& name) { return lower_case(name).starts_with("lat"); };
  if (node.attributes.contains("_CRS") || node.attributes.contains("grid_mapping") ||
      std::ranges::any_of(array.axis_names, is_latitude))
    notes.emplace_back(
        "its coordinates and its place on the earth are not read. To keep them, make a GeoTIFF of it with "
        "gdal_translate.");
  return image;
}

void read_own_attribute(const document& attributes, image_info& image, std::vector<std::string>& notes) {
  const document& own = member(attributes, own_name);
  if (own.is_null()) return;
  try {
    image_info read = image;
    const auto number = [&](const char* name) {
      return own.contains(name) ? std::optional(parse_scalar(text_of(own[name]))) : std::nullopt;
    };
    if (own.value("has_samples", false)) std::ranges::replace(read.axes, 'c', 's');
    if (read.axes != image.axes) fit_to_axes(read, image.axes);
    for_each_field(read.metadata, [&]<class T>(const char* name, T& field) { field = own.value(name, field); });
    image =
        overridden(read, {.alpha = own.value("alpha", false), .white = number("white"), .nodata = number("nodata")});
  } catch (const std::exception&) {
    notes.emplace_back("its attribute \"tilewave\" does not fit the array, and is left out with any nodata in it.");
  }
}

void write_own_attribute(image_info image, document& attributes, std::vector<std::string>& notes) {
  document own = document::object();
  for_each_field(image.metadata, [&]<class T>(const char* name, T& field) {
    if (field != T{}) own[name] = std::exchange(field, {});
  });
  if (image.white != default_white(image.type)) own["white"] = to_string(image.white);
  if (const std::optional<scalar> nodata = std::exchange(image.nodata, {})) own["nodata"] = to_string(*nodata);
  if (axis_of(image, 's') >= 0) own["alpha"] = image.alpha;
  if (!own.empty()) attributes[own_name] = own;
  std::ranges::copy(notes_on_metadata(image, "Zarr", {}), std::back_inserter(notes));
}

}  // namespace detail
}  // namespace tilewave
