#include <tilewave/map.hpp>

#include "tiff_support.hpp"

namespace tilewave::detail {
namespace {

using mapped_file = tiff_test;

test_image copy_of(const image& mapped) {
  const view& samples = mapped.samples();
  const i64 size = size_of(samples.type());
  test_image result{.info = mapped.info(), .bytes = {}};
  for (i64 index = 0; index < samples.size(); ++index) {
    const char* address = static_cast<const char*>(samples.data());
    i64 rest = index;
    for (int axis = samples.rank() - 1; axis >= 0; rest /= samples.shape()[axis--])
      address += rest % samples.shape()[axis] * samples.strides()[axis];
    result.bytes.append(address, to_size(size));
    if (samples.is_byte_swapped()) std::reverse(result.bytes.end() - size, result.bytes.end());
  }
  return result;
}

TEST_F(mapped_file, shows_what_reading_gives) {
  const test_image colour = random_image(dtype::u16, {5, 7, 3}, "yxs");
  const reference_page turned{.image = colour, .tags = {{TIFFTAG_PLANARCONFIG, 2}, {TIFFTAG_ORIENTATION, 6}}};
  for (const std::string& bytes : {encode(colour, "ppm"), encode(random_image(dtype::f32, {5, 7}, "yx"), "pfm"),
                                   encode(colour, "npy"), encode(random_image(dtype::i32, {2, 3, 5, 7}, "zcyx"), "tif"),
                                   reference_file({turned, turned, turned}, "wb")}) {
    const path file = file_with(bytes);
    EXPECT_TRUE(same_image(copy_of(map(file)), read_image(file)));
  }
}

TEST_F(mapped_file, takes_options_and_can_be_written_without_changing_the_file) {
  const path file = file_with("P5 2 1 255 ab");
  const image mapped = map(file, {.axes = "zx"});
  *static_cast<char*>(mapped.samples().data()) = 'c';
  EXPECT_EQ(mapped.info().axes, "zx");
  EXPECT_EQ(copy_of(mapped).bytes, "cb");
  EXPECT_EQ(contents_of(file), "P5 2 1 255 ab");
}

TEST_F(mapped_file, is_refused_if_it_needs_decoding_or_is_too_short) {
  const test_image image = smooth_image({4, 4}, "yx");
  for (const std::string& bytes :
       {encode(image, "png"), encode(image, "tif", {.compression = "lzw"}), "P2 1 1 255 3"s}) {
    EXPECT_TRUE(mentions(message_of([&] { map(file_with(bytes)); }), "Use read"));
  }
  EXPECT_TRUE(mentions(message_of([&] { map(file_with("P5 2 1 255 a")); }), "truncated"));
}

}  // namespace
}  // namespace tilewave::detail
