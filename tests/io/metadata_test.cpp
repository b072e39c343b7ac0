#include "support.hpp"

namespace tilewave::detail {
namespace {

class carried_metadata : public file_test {
 protected:
  metadata through(const std::string& format, const metadata& known, const shape& lengths = {2, 3}) {
    test_image image = random_image(dtype::u8, lengths, "");
    image.info.metadata = known;
    notes_ = plan_output(fresh("." + format), image.info, {}).notes;
    return decode(encode(image, format)).info.metadata;
  }

  std::vector<std::string> notes_;
};

std::vector<u8> profile_for(std::string_view colours, i64 bytes) {
  const std::string noise = random_image(dtype::u8, {bytes}, "x").bytes;
  std::vector<u8> profile(noise.begin(), noise.end());
  std::ranges::copy(colours, profile.begin() + 16);
  return profile;
}

TEST_F(carried_metadata, dots_an_inch_pass_through_each_format) {
  const metadata scan{.spacing_x = 1.0 / 300, .spacing_y = 1.0 / 72, .unit = "inch"};
  const metadata in_png = through("png", scan);
  EXPECT_EQ(in_png, (metadata{.spacing_x = 1.0 / 11811, .spacing_y = 1.0 / 2835, .unit = "m"}));
  EXPECT_EQ(through("tif", scan), scan);
  EXPECT_EQ(through("jpg", scan), scan);
  EXPECT_EQ(through("jpg", in_png), scan);
  EXPECT_TRUE(notes_.empty());
  EXPECT_DOUBLE_EQ(through("tif", in_png).spacing_x.value_or(0), 1 / 118.11);
}

TEST_F(carried_metadata, nothing_is_made_up) {
  for (const std::string format : {"png", "jpg", "tif"}) EXPECT_EQ(through(format, {}), metadata{}) << format;
  const metadata depth_alone{.spacing_z = 2, .unit = "um"};
  EXPECT_EQ(through("tif", depth_alone, {2, 2, 2}), depth_alone);
}

TEST_F(carried_metadata, a_stack_keeps_its_voxel_size_and_its_unit_stays_text) {
  for (const std::string unit : {"um", "\u00c5", "a\nslices=7\\u0041"}) {
    const metadata voxels{.spacing_x = 0.125, .spacing_y = 0.1, .spacing_z = 1.0 / 3, .unit = unit, .spacing_t = 2.5};
    EXPECT_EQ(through("tif", voxels, {2, 2, 2, 2}), voxels);
  }
  EXPECT_NEAR(through("tif", {.spacing_x = 0.1083333417, .unit = "um"}).spacing_x.value_or(0), 0.1083333417, 1e-15);
}

TEST_F(carried_metadata, a_profile_is_kept_while_it_fits_the_colours) {
  for (const std::string format : {"png", "jpg", "tif"}) {
    const metadata known{.icc_profile = profile_for("RGB ", format == "jpg" ? 70'000 : 700)};
    EXPECT_TRUE(through(format, known, {2, 2, 3}) == known) << format;
    EXPECT_TRUE(notes_.empty());
    EXPECT_EQ(through(format, known), metadata{}) << format;
    EXPECT_TRUE(mentions(notes_.at(0), "ICC profile"));
  }
}

TEST_F(carried_metadata, georeferencing_and_nodata_stay_in_tiff_and_are_missed_elsewhere) {
  test_image image = random_image(dtype::u16, {2, 3}, "yx");
  image.info.nodata = 65535;
  image.info.metadata.geotiff = {.pixel_scale = {30, 30, 0},
                                 .tie_points = {0, 0, 0, 440720, 3751320, 0},
                                 .keys = {1, 1, 0, 1, 3072, 0, 1, 32611},
                                 .key_numbers = {298.257223563},
                                 .key_text = "WGS 84|"};
  const image_info read = decode(encode(image, "tif", {.compression = "deflate"})).info;
  EXPECT_EQ(read.metadata, image.info.metadata);
  EXPECT_EQ(read.nodata, image.info.nodata);
  EXPECT_TRUE(mentions(plan_output(fresh(".png"), image.info, {}).notes.at(0), "the georeferencing, the nodata value"));
}

}  // namespace
}  // namespace tilewave::detail
