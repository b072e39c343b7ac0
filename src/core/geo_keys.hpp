#pragma once

// The keys of GeoTIFF's directory, in which a place states its coordinate system.

#include <optional>
#include <span>
#include <string_view>

#include <tilewave/metadata.hpp>

#include "core/types.hpp"

namespace tilewave::detail::geo_keys {

inline constexpr u16 model_type = 1024;
inline constexpr u16 raster_type = 1025;
inline constexpr u16 citation = 1026;
inline constexpr u16 geographic = 2048;
inline constexpr u16 geographic_citation = 2049;
inline constexpr u16 equator_radius = 2057;
inline constexpr u16 polar_radius = 2058;
inline constexpr u16 inverse_flattening = 2059;
inline constexpr u16 projected = 3072;
inline constexpr u16 projected_citation = 3073;
inline constexpr u16 vertical = 4096;

/// Values of `model_type`.
inline constexpr u16 projected_model = 1;
inline constexpr u16 geographic_model = 2;

/// In place of an EPSG code.
inline constexpr u16 user_defined = 32767;

inline constexpr u16 numbers_tag = 34736;
inline constexpr u16 text_tag = 34737;

/// GDAL and ArcGIS take what follows this in a citation as well-known text.
inline constexpr std::string_view well_known_mark = "ESRI PE String = ";

/// A key's number, the tag that holds its value or 0, a count, and the value or its position. Empty if it is absent.
inline std::span<const u16> find(const georeference& place, u16 key) {
  for (std::size_t at = 4; at + 4 <= place.keys.size(); at += 4) {
    if (place.keys[at] == key) return std::span(place.keys).subspan(at, 4);
  }
  return {};
}

/// 0 if the key is absent.
inline u16 integer(const georeference& place, u16 key) {
  const std::span<const u16> entry = find(place, key);
  return entry.empty() || entry[1] != 0 ? 0 : entry[3];
}

/// 0 if the key is absent, or holds no EPSG code.
inline u16 code(const georeference& place, u16 key) {
  return integer(place, key) == user_defined ? 0 : integer(place, key);
}

inline std::optional<double> real(const georeference& place, u16 key) {
  const std::span<const u16> entry = find(place, key);
  if (entry.empty() || entry[1] != numbers_tag || entry[3] >= place.key_numbers.size()) return std::nullopt;
  return place.key_numbers[entry[3]];
}

inline std::string_view text(const georeference& place, u16 key) {
  const std::span<const u16> entry = find(place, key);
  if (entry.empty() || entry[1] != text_tag || entry[3] > place.key_text.size()) return {};
  std::string_view words = std::string_view(place.key_text).substr(entry[3], entry[2]);
  if (words.ends_with('|')) words.remove_suffix(1);
  return words.starts_with(well_known_mark) ? words.substr(well_known_mark.size()) : words;
}

}  // namespace tilewave::detail::geo_keys
