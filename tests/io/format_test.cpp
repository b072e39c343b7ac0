#include "support.hpp"

namespace tilewave::detail {
namespace {

using format_list = file_test;

/// A COG is a TIFF, and is written only where it is asked for by name.
const format_description* read_as(const format_description& format) {
  return format.name == "cog" ? format_named("tiff") : &format;
}

TEST_F(format_list, a_name_or_extension_finds_its_format_in_any_case) {
  for (const format_description& format : formats()) {
    EXPECT_EQ(format_named(format.name), &format);
    for (const std::string& extension : format.extensions) EXPECT_EQ(format_named("." + extension), read_as(format));
  }
  EXPECT_EQ(format_named("JPG"), format_named("jpeg"));
  for (const char* unknown : {"gif", "", "."}) EXPECT_EQ(format_named(unknown), nullptr);
}

TEST_F(format_list, each_format_writes_what_it_lists_and_reads_it_back) {
  for (const format_description& format : formats()) {
    const test_image image = random_image(dtype::u8, {3, 4}, "yx");
    const path named = fresh();
    write_image(image, named, {.format = format.name});
    EXPECT_TRUE(is_picture(named));
    EXPECT_EQ(format_named(open_reader(named, {})->describe().format), read_as(format));
    for (const std::string& extension : format.extensions) EXPECT_TRUE(is_picture(fresh("." + extension)));
    for (const std::string& compression : format.compressions) {
      const path packed = fresh();
      write_image(image, packed, {.format = format.name, .compression = compression});
      EXPECT_TRUE(read_image(packed).bytes == image.bytes) << format.name << " " << compression;
      if (format.is_store || read_as(format) != &format) continue;
      EXPECT_TRUE(same_image(decode(encode(image, format.name, {.compression = compression})), image));
    }
    const auto takes = [&](write_options options) {
      options.format = format.name;
      return message_of<invalid_argument>([&] { plan_output(fresh(), image.info, options); }).empty();
    };
    EXPECT_EQ(takes({.quality = 50}), format.takes_quality);
    EXPECT_EQ(takes({.compression = "none"}), !format.compressions.empty());
  }
}

TEST_F(format_list, a_file_of_no_format_is_told_which_there_are) {
  EXPECT_TRUE(mentions(refusal("some text"), "it is not a PNG, JPEG, TIFF, Netpbm or .npy file"));
}

}  // namespace
}  // namespace tilewave::detail
