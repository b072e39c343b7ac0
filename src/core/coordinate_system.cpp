#include "core/coordinate_system.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include <tilewave/place.hpp>

#include "core/geo_keys.hpp"
#include "core/text.hpp"
#include "core/well_known_text.hpp"

namespace tilewave::detail {
namespace {

constexpr u16 datum_key = 2050;
constexpr u16 ellipsoid_key = 2056;
constexpr u16 meridian_key = 2061;
constexpr u16 shift_key = 2062;
constexpr u16 conversion_key = 3074;
constexpr u16 method_key = 3075;
constexpr u16 unit_key = 3076;
constexpr u16 unit_size_key = 3077;
constexpr u16 wgs84 = 4326;

/// The names in well-known text of GeoTIFF's methods, from 1 on.
constexpr auto methods = std::to_array<std::string_view>({"transverse_mercator",
                                                          "",
                                                          "hotine_oblique_mercator",
                                                          "laborde_oblique_mercator",
                                                          "",
                                                          "",
                                                          "mercator",
                                                          "lambert_conformal_conic",
                                                          "lambert_conformal_conic",
                                                          "lambert_azimuthal_equal_area",
                                                          "albers_conic_equal_area",
                                                          "azimuthal_equidistant",
                                                          "equidistant_conic",
                                                          "stereographic",
                                                          "polar_stereographic",
                                                          "oblique_stereographic",
                                                          "equirectangular",
                                                          "cassini_soldner",
                                                          "gnomonic",
                                                          "miller_cylindrical",
                                                          "orthographic",
                                                          "polyconic",
                                                          "robinson",
                                                          "sinusoidal",
                                                          "vandergrinten",
                                                          "new_zealand_map_grid",
                                                          "transverse_mercator_south_orientated",
                                                          "cylindrical_equal_area"});

/// The parameters that the keys from 3078 on hold. Methods differ in which of several keys they use for one.
constexpr u16 first_parameter_key = 3078;
constexpr auto parameters = std::to_array<std::string_view>(
    {"standard_parallel_1", "standard_parallel_2", "central_meridian", "latitude_of_origin", "false_easting",
     "false_northing", "central_meridian", "latitude_of_origin", "false_easting", "false_northing", "central_meridian",
     "latitude_of_origin", "false_easting", "false_northing", "scale_factor", "scale_factor", "azimuth",
     "central_meridian", "rectified_grid_angle"});

/// A system, in terms that do not depend on how a file states it.
struct definition {
  std::string method{};                   ///< Empty if the definition is not known.
  std::map<std::string, double> terms{};  ///< One that is absent is 0, or 1 for a scale.
  std::map<std::string, double> earth{};  ///< One that is absent is unknown.
  std::string datum{};
};

definition in_zone(int zone, bool is_south) {
  return {.method = "transverse_mercator",
          .terms = {{"central_meridian", 6 * zone - 183},
                    {"scale_factor", 0.9996},
                    {"false_easting", 500'000},
                    {"false_northing", is_south ? 10'000'000 : 0}}};
}

void add_code(definition& system, const char* name, u16 code) {
  if (code != 0) system.earth[name] = code;
  if (code != wgs84) return;
  system.earth.insert({{"semi-major_axis", 6378137}, {"inverse_flattening", 298.257223563}});
  system.datum = std::string("wgs1984");
}

/// Only the letters and digits, since GDAL and ArcGIS punctuate names differently.
std::string datum_name(std::string_view name) {
  std::string letters = lower_case(name.starts_with("D_") ? name.substr(2) : name);
  std::erase_if(letters, [](char each) { return (each < 'a' || each > 'z') && (each < '0' || each > '9'); });
  return letters.starts_with("unknown") ? "" : letters;
}

definition from_text(const text_element& whole) {
  const bool is_projected = whole.keyword() == "PROJCS";
  if (!is_projected && whole.keyword() != "GEOGCS") return {};
  definition system{.method = is_projected ? lower_case(whole["PROJECTION"].name()) : "geographic"};
  if (system.method.ends_with("_1sp") || system.method.ends_with("_2sp"))
    system.method.resize(system.method.size() - 4);
  system.method += whole["EXTENSION"].text();
  for (const text_element& part : whole.parts()) {
    if (part.keyword() != "PARAMETER") continue;
    std::string name = lower_case(part.name());
    if (name == "longitude_of_center") name = "central_meridian";
    if (name == "latitude_of_center") name = "latitude_of_origin";
    system.terms[name] = part.number(1).value_or(0);
  }
  if (is_projected) system.terms["scale_of_the_unit"] = whole["UNIT"].number(1).value_or(1);
  const text_element base = is_projected ? whole["GEOGCS"] : whole;
  const text_element datum = base["DATUM"];
  system.terms["prime_meridian"] = base["PRIMEM"].number(1).value_or(0);
  system.earth["semi-major_axis"] = datum["SPHEROID"].number(1).value_or(0);
  system.earth["inverse_flattening"] = datum["SPHEROID"].number(2).value_or(0);
  if (const std::optional<double> shift = datum["TOWGS84"].number(0)) system.earth["datum_shift"] = *shift;
  system.datum = datum_name(datum.name());
  add_code(system, "geographic_system", base.code());
  add_code(system, "datum", datum.code());
  add_code(system, "ellipsoid", datum["SPHEROID"].code());
  return system;
}

definition projection_in(const georeference& place) {
  if (geo_keys::integer(place, geo_keys::model_type) == geo_keys::geographic_model) return {.method = "geographic"};
  const int code = geo_keys::code(place, geo_keys::projected);
  const int zoned = code != 0 ? code - 32600 : geo_keys::code(place, conversion_key) - 16000;
  if (zoned > 0 && zoned <= 160 && zoned % 100 >= 1 && zoned % 100 <= 60) {
    definition system = in_zone(zoned % 100, zoned > 100);
    if (code != 0) add_code(system, "geographic_system", wgs84);
    return system;
  }
  const std::size_t method = geo_keys::code(place, method_key);
  if (code != 0 || method < 1 || method > methods.size()) return {};
  definition system{.method = std::string(methods.at(method - 1))};
  for (u16 key = first_parameter_key; const std::string_view name : parameters) {
    if (const std::optional<double> value = geo_keys::real(place, key++)) system.terms[std::string(name)] = *value;
  }
  return system;
}

definition definition_of(const georeference& place) {
  if (const std::string text = crs_of(place); text.ends_with(']')) return from_text(text_element(text));
  definition system = projection_in(place);
  const std::map<u16, double> metres{{0, 1}, {9001, 1}, {9002, 0.3048}, {9003, 1200.0 / 3937}};
  const auto unit = metres.find(geo_keys::code(place, unit_key));
  if (unit == metres.end()) return {};
  system.terms["scale_of_the_unit"] = geo_keys::real(place, unit_size_key).value_or(unit->second);
  system.terms["prime_meridian"] = geo_keys::real(place, meridian_key).value_or(0);
  for (const auto& [name, key] : {std::pair{"semi-major_axis", geo_keys::equator_radius},
                                  {"inverse_flattening", geo_keys::inverse_flattening},
                                  {"datum_shift", shift_key}}) {
    if (const std::optional<double> value = geo_keys::real(place, key)) system.earth[name] = *value;
  }
  add_code(system, "geographic_system", geo_keys::code(place, geo_keys::geographic));
  add_code(system, "datum", geo_keys::code(place, datum_key));
  add_code(system, "ellipsoid", geo_keys::code(place, ellipsoid_key));
  return system;
}

std::optional<std::string> difference_in(std::string name, double one, double other) {
  if (std::abs(one - other) <= 1e-9 * std::max(std::abs(one), 1.0)) return std::nullopt;
  std::ranges::replace(name, '_', ' ');
  return fmt::format("{} {} and {}", name, one, other);
}

std::optional<std::string> difference_of(definition one, definition other) {
  if (one.method != other.method) return fmt::format("projection {} and {}", one.method, other.method);
  const auto usual = [](const std::string& name) { return name.starts_with("scale") ? 1.0 : 0.0; };
  for (const auto& [name, value] : other.terms) one.terms.try_emplace(name, usual(name));
  for (const auto& [name, value] : one.terms) {
    if (auto found = difference_in(name, value, other.terms.try_emplace(name, usual(name)).first->second)) return found;
  }
  std::erase_if(one.earth, [&](const auto& fact) { return !other.earth.contains(fact.first); });
  for (const auto& [name, value] : one.earth) {
    if (auto found = difference_in(name, value, other.earth[name])) return found;
  }
  if (one.earth.empty()) return "datums that cannot be compared";
  const bool shares_code = one.earth.contains("geographic_system") || one.earth.contains("datum");
  if (shares_code || one.datum.empty() || other.datum.empty() || one.datum == other.datum) return std::nullopt;
  return fmt::format("datum {} and {}", one.datum, other.datum);
}

/// The keys whose values are codes, but for those that say nothing of positions on the ground.
std::map<u16, u16> codes_of(const georeference& place) {
  std::map<u16, u16> codes;
  for (std::size_t at = 4; at + 4 <= place.keys.size(); at += 4) {
    const u16 key = place.keys[at];
    if (place.keys[at + 1] == 0 && key != geo_keys::raster_type && key < geo_keys::vertical)
      codes[key] = place.keys[at + 3];
  }
  return codes;
}

}  // namespace

std::optional<std::string> difference_of_systems(const georeference& first, const georeference& second) {
  const std::string one = crs_of(first);
  const std::string other = crs_of(second);
  if (one.empty() || other.empty()) return std::nullopt;
  const u16 heights = geo_keys::code(first, geo_keys::vertical);
  const u16 other_heights = geo_keys::code(second, geo_keys::vertical);
  if (heights != 0 && other_heights != 0 && heights != other_heights)
    return fmt::format("heights in EPSG:{} and EPSG:{}", heights, other_heights);
  const bool are_codes = one.starts_with("EPSG:") && other.starts_with("EPSG:");
  // A mere name, such as "unknown", says nothing.
  const bool is_stated_in_text = are_codes || one.ends_with(']') || other.ends_with(']');
  if (is_stated_in_text ? one == other : first.key_numbers == second.key_numbers && codes_of(first) == codes_of(second))
    return std::nullopt;
  const std::array defined{definition_of(first), definition_of(second)};
  if (are_codes || defined[0].method.empty() || defined[1].method.empty())
    return one == other ? "two definitions of " + one : fmt::format("{} and {}", one, other);
  return difference_of(defined[0], defined[1]);
}

}  // namespace tilewave::detail
