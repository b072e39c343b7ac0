#include "io/geometry_metadata.hpp"

#include <gtest/gtest.h>

namespace tilewave::detail {
namespace {

using numbers = std::vector<double>;

/// Pixels 10 wide and 20 high, with the corner of the first at (1000, 5000).
georeference north_up() { return {.pixel_scale = {10, 20, 0}, .tie_points = {1, 2, 0, 1010, 4960, 0}}; }

georeference moved(const georeference& place, const pixel_map& map) {
  metadata known{.geotiff = place};
  EXPECT_TRUE(update_geometry(known, map).empty());
  return known.geotiff.value_or(georeference{});
}

TEST(geometry_metadata, spacings_follow_a_resize_a_transpose_and_a_turn) {
  metadata known{.spacing_x = 2, .spacing_y = 3, .spacing_z = 7};
  EXPECT_TRUE(update_geometry(known, {-3, 0, 9, 0, 0.5, 0}).empty());
  EXPECT_EQ(known, (metadata{.spacing_x = 6, .spacing_y = 1.5, .spacing_z = 7}));
  update_geometry(known, {0, 1, 0, 4, 0, 0});
  EXPECT_EQ(known, (metadata{.spacing_x = 6, .spacing_y = 6, .spacing_z = 7}));
  EXPECT_TRUE(update_geometry(known, {3, -4, 0, 4, 3, 0}).empty());
  EXPECT_EQ(known, (metadata{.spacing_x = 30, .spacing_y = 30, .spacing_z = 7}));
}

TEST(geometry_metadata, a_shear_drops_the_spacings_and_says_so) {
  metadata known{.spacing_x = 2, .spacing_y = 2};
  EXPECT_EQ(update_geometry(known, {1, 1, 0, 0, 1, 0}).size(), 1);
  EXPECT_EQ(known, metadata{});
  EXPECT_TRUE(update_geometry(known, {1, 1, 0, 0, 1, 0}).empty());
}

TEST(geometry_metadata, a_crop_and_a_resize_keep_north_up) {
  const georeference place = moved(north_up(), {2, 0, 3, 0, 4, 5});
  EXPECT_EQ(place, (georeference{.pixel_scale = {20, 80, 0}, .tie_points = {0, 0, 0, 1030, 4900, 0}}));
}

TEST(geometry_metadata, a_transpose_needs_a_matrix_and_a_second_undoes_it) {
  const pixel_map transpose{0, 1, 0, 1, 0, 0};
  const georeference turned = moved(north_up(), transpose);
  EXPECT_EQ(turned, (georeference{.transformation = {0, 10, 0, 1000, -20, 0, 0, 5000, 0, 0, 0, 0, 0, 0, 0, 1}}));
  EXPECT_EQ(moved(turned, transpose).tie_points, (numbers{0, 0, 0, 1000, 5000, 0}));
}

TEST(geometry_metadata, a_raster_of_points_counts_from_the_first_centre) {
  georeference place = north_up();
  place.keys = {1, 1, 0, 1, 1025, 0, 1, 2};
  EXPECT_EQ(moved(place, {2, 0, 0, 0, 2, 0}).tie_points, (numbers{0, 0, 0, 1005, 4990, 0}));
}

TEST(geometry_metadata, control_points_stay_on_their_pixels) {
  const georeference place{.tie_points = {10, 20, 0, 1, 2, 3, 30, 8, 0, 4, 5, 6}};
  EXPECT_EQ(moved(place, {0, 2, 4, 1, 0, 5}).tie_points, (numbers{15, 3, 0, 1, 2, 3, 3, 13, 0, 4, 5, 6}));
}

}  // namespace
}  // namespace tilewave::detail
