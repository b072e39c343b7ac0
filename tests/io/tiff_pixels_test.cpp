#include "io/tiff/codec.hpp"
#include "tiff_support.hpp"

namespace tilewave::detail {
namespace {

using tiff_pixels = tiff_test;
using values = std::vector<double>;

constexpr u32 compression = TIFFTAG_COMPRESSION;
constexpr u32 photometric = TIFFTAG_PHOTOMETRIC;
constexpr std::pair planar{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE};

TEST_F(tiff_pixels, every_lossless_codec_is_read_in_every_layout) {
  const test_image image = smooth_image({37, 45, 3}, "yxs", 3);
  int variant = 0;
  for (const int codec : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                          COMPRESSION_PACKBITS, COMPRESSION_ZSTD, COMPRESSION_LZMA, COMPRESSION_LERC}) {
    if (TIFFIsCODECConfigured(codec) == 0) continue;
    for (const int tile : {0, 16, 48}) {
      for (const bool is_planar : {false, true}) {
        reference_page page{.image = image, .tags = {{compression, codec}}, .tile = tile};
        if (is_planar) page.tags.insert(planar);
        const char* mode = std::array{"wl", "wb", "wl8", "wb8", "wl"}.at(variant++ % 5);
        EXPECT_TRUE(same_image(decode(reference_file({page}, mode)), image))
            << codec << " " << tile << " " << is_planar;
      }
    }
  }
}

TEST_F(tiff_pixels, every_type_is_read_with_every_predictor_in_both_byte_orders) {
  for (int type = 0; type < static_cast<int>(dtype::boolean); ++type) {
    const test_image image = random_image(static_cast<dtype>(type), {9, 21, 4}, "yxs");
    for (const char* mode : {"wl", "wb"}) {
      EXPECT_TRUE(same_image(decode(reference_file({{.image = image}}, mode)), image)) << mode;
      for (const int predictor : {1, 2, 3}) {
        // libtiff 4.5 cannot read its own big-endian files with the float predictor. tifffile covers those.
        if (predictor == 3 && (!is_float(image.info.type) || mode[1] == 'b')) continue;
        const reference_page page{
            .image = image, .tags = {{compression, COMPRESSION_LZW}, {TIFFTAG_PREDICTOR, predictor}}, .tile = 16};
        EXPECT_TRUE(same_image(decode(reference_file({page}, mode)), image)) << mode << predictor;
      }
    }
  }
}

TEST_F(tiff_pixels, odd_depths_keep_their_values_and_set_white) {
  for (const auto& [type, bits] :
       {std::pair{dtype::u8, 6}, {dtype::u16, 10}, {dtype::u16, 12}, {dtype::u32, 17}, {dtype::u32, 24}}) {
    const test_image image = random_image(type, {9, 21, 3}, "yxs", (1U << bits) - 1);
    for (const char* mode : {"wl", "wb"}) {
      const test_image read = decode(reference_file({{.image = image, .bits = bits}}, mode));
      EXPECT_TRUE(same_image(read, image)) << bits << mode;
      EXPECT_EQ(read.info.white, image.info.white);
    }
  }
}

TEST_F(tiff_pixels, bilevel_black_is_zero_in_every_codec_and_bit_order) {
  const test_image ink = random_image(dtype::u8, {19, 43}, "yx", 1);
  values expected = ink.values();
  for (double& value : expected) value = 255 - 255 * value;
  for (const int codec : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3,
                          COMPRESSION_CCITTFAX4, COMPRESSION_JBIG}) {
    if (TIFFIsCODECConfigured(codec) == 0) continue;
    for (const int order : {FILLORDER_MSB2LSB, FILLORDER_LSB2MSB}) {
      const reference_page page{.image = ink,
                                .tags = {{compression, codec}, {photometric, 0}, {TIFFTAG_FILLORDER, order}},
                                .bits = 1,
                                .rows = 19};
      EXPECT_EQ(decode(reference_file({page})).values(), expected) << codec << " " << order;
    }
  }
}

TEST_F(tiff_pixels, inverting_gray_leaves_alpha_alone) {
  const test_image image =
      decode("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\1\2\3\4");
  EXPECT_EQ(decode(reference_file({{.image = image, .tags = {{photometric, 0}}}})).values(), (values{254, 2, 252, 4}));
  EXPECT_EQ(decode(reference_file({{.image = image, .tags = {{photometric, 0}, planar}}})).values(),
            (values{254, 2, 252, 4}));
}

TEST_F(tiff_pixels, a_palette_becomes_rgb_and_keeps_its_alpha) {
  const auto with_palette = [&](const std::string& netpbm, int bits, int scale) {
    std::vector<u16> map(3 << 8);
    for (std::size_t i = 0; i < map.size(); ++i) map[i] = static_cast<u16>((i % 256 + 10 * (i / 256)) % 256 * scale);
    const auto set_map = [&](TIFF* tiff) { TIFFSetField(tiff, TIFFTAG_COLORMAP, map.data(), &map[256], &map[512]); };
    return decode(reference_file(
                      {{.image = decode(netpbm), .tags = {{photometric, 3}}, .bits = bits, .customise = set_map}}))
        .values();
  };
  EXPECT_EQ(with_palette("P2 2 1 255 1 3", 2, 256), (values{1, 11, 21, 3, 13, 23}));
  EXPECT_EQ(with_palette("P2 2 1 255 1 3", 8, 1), (values{1, 11, 21, 3, 13, 23}));
  EXPECT_EQ(with_palette("P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE A_ALPHA\nENDHDR\n\5a", 8, 257),
            (values{5, 15, 25, 97}));
}

TEST_F(tiff_pixels, cmyk_becomes_rgb) {
  const test_image inks = decode("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nENDHDR\n\xff\0\x37\0\0\x7f\xff\x80"s);
  for (const std::map<u32, int>& tags : {std::map<u32, int>{{photometric, 5}}, {{photometric, 5}, planar}}) {
    const test_image image = decode(reference_file({{.image = inks, .tags = tags}}));
    EXPECT_EQ(image.values(), (values{0, 255, 200, 127, 64, 0}));
    EXPECT_TRUE(mentions(image.notes.at(0), "CMYK"));
  }
}

TEST_F(tiff_pixels, jpeg_and_webp_inside_tiff_come_near_the_original) {
  const test_image image = smooth_image({50, 70, 3}, "yxs");
  const std::vector<std::map<u32, int>> kinds{
      {{compression, COMPRESSION_JPEG}},
      {{compression, COMPRESSION_JPEG}, {photometric, 6}, {TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB}},
      {{compression, COMPRESSION_WEBP}, {TIFFTAG_WEBP_LOSSLESS, 1}}};
  for (const auto& tags : kinds) {
    if (TIFFIsCODECConfigured(tags.at(compression)) == 0) continue;
    for (const int tile : {0, 32}) {
      EXPECT_LT(
          mean_difference(decode(reference_file({{.image = image, .tags = tags, .rows = 16, .tile = tile}})), image), 3)
          << tile;
    }
  }
}

TEST_F(tiff_pixels, subsampled_ycbcr_becomes_rgb) {
  // One 2 x 2 cell: four lumas, and then Cb and Cr.
  const std::string file =
      handmade_tiff({{256, 2}, {257, 2}, {258, 8}, {262, 6}, {273, 8}, {277, 3}, {279, 6}}, "\x10\x20\x30\x40\x80\x8a");
  EXPECT_EQ(decode(file).values(), (values{30, 9, 16, 46, 25, 32, 62, 41, 48, 78, 57, 64}));
}

TEST_F(tiff_pixels, lzw_from_before_tiff_6_is_read) {
  // The codes 256, 97, 98 and 257, lowest bit first.
  const std::string file =
      handmade_tiff({{256, 2}, {257, 1}, {258, 8}, {259, 5}, {262, 1}, {273, 8}, {279, 5}}, "\x00\xc3\x88\x09\x08\0"s);
  EXPECT_EQ(decode(file).bytes, "ab");
}

TEST_F(tiff_pixels, lzw_goes_on_with_a_full_table) {
  std::string expected;
  std::string stream;
  i64 bit = 0;
  const auto put = [&](u32 code, int bits) {
    for (int place = bits - 1; place >= 0; --place, ++bit) {
      if (bit % 8 == 0) stream += '\0';
      stream.back() = static_cast<char>(stream.back() | (code >> place & 1U) << (7 - bit % 8));
    }
  };
  put(256, 9);
  for (u32 i = 0; i < 200'000; ++i) {
    put(i % 251, std::min(12, static_cast<int>(std::bit_width(i + 258))));
    expected += static_cast<char>(i % 251);
  }
  put(4095, 12);
  expected += expected.substr(4095 - 258, 2);
  const auto size = static_cast<u32>(stream.size());
  EXPECT_TRUE(
      decode(handmade_tiff({{256, 200'002}, {257, 1}, {258, 8}, {259, 5}, {273, 8}, {279, size}}, stream)).bytes ==
      expected);
}

TEST_F(tiff_pixels, a_strip_larger_than_the_memory_limit_is_streamed) {
  const test_image image = smooth_image({500, 600, 3}, "yxs", 1);
  for (const int codec : {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS, COMPRESSION_ZSTD}) {
    const reference_page page{.image = image, .tags = {{compression, codec}, planar}, .rows = 500};
    const path file = file_with(reference_file({page, page}));
    EXPECT_EQ(open_reader(file, {.memory = mib})->describe().pattern, reader::access::sequential);
    EXPECT_TRUE(read_image(file, {.length = 70'001, .memory = mib}).bytes == image.bytes + image.bytes) << codec;
  }
}

TEST_F(tiff_pixels, a_row_of_tiles_larger_than_the_memory_limit_waits_on_disk) {
  const test_image image = random_image(dtype::u32, {300, 2100}, "yx");
  const path file = file_with(reference_file({{.image = image, .tile = 128}}));
  EXPECT_TRUE(same_image(read_image(file, {.length = 50'021, .threads = 4, .memory = 1}), image));
}

TEST_F(tiff_pixels, uncompressed_pages_are_read_at_random) {
  const reference_page page{.image = random_image(dtype::u16, {20, 9}, "yx")};
  EXPECT_EQ(open_reader(file_with(reference_file({page, page})), {})->describe().pattern, reader::access::random);
}

TEST_F(tiff_pixels, a_strip_that_was_never_written_reads_as_zero_with_a_note) {
  const test_image image = decode(handmade_tiff({{256, 2}, {257, 1}, {258, 8}, {259, 8}, {273, 0}, {279, 0}}, ""));
  EXPECT_EQ(image.values(), (values{0, 0}));
  EXPECT_TRUE(mentions(image.notes.at(0), "never written"));
}

TEST_F(tiff_pixels, a_file_cut_anywhere_is_an_error) {
  const reference_page page{
      .image = smooth_image({9, 5}, "yx"), .tags = {{compression, COMPRESSION_LZW}}, .description = "a stack"};
  const std::string file = reference_file({page, page});
  for (std::size_t size = 4; size < file.size(); ++size)
    EXPECT_TRUE(mentions(refusal(file.substr(0, size)), "truncated")) << size;
}

TEST_F(tiff_pixels, a_strip_that_ends_too_soon_is_an_error_in_every_codec) {
  for (const int codec : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS,
                          COMPRESSION_ZSTD, COMPRESSION_JPEG, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4}) {
    const bool is_fax = codec == COMPRESSION_CCITTFAX3 || codec == COMPRESSION_CCITTFAX4;
    const test_image image = random_image(dtype::u8, {32, 64}, "yx", is_fax ? 1 : 255);
    std::string file =
        reference_file({{.image = image, .tags = {{compression, codec}}, .bits = is_fax ? 1 : 8, .rows = 32}}, "wl");
    char* size = &file.at(file.find("\x17\x01", load<u32>(&file[4])) + 8);  // The value of StripByteCounts.
    store<u32>(size, load<u32>(size) / 2);
    EXPECT_TRUE(mentions(refusal(file), "Copy or export it again")) << codec;
  }
}

TEST_F(tiff_pixels, a_wrong_checksum_is_an_error) {
  std::string strip(as_text(compress(tiff_codec::deflate, bytes_of("abcd"))));
  strip.back() ^= 1;
  const auto size = static_cast<u32>(strip.size());
  EXPECT_TRUE(mentions(refusal(handmade_tiff({{256, 4}, {257, 1}, {258, 8}, {259, 8}, {273, 8}, {279, size}}, strip)),
                       "damaged"));
}

TEST_F(tiff_pixels, a_tiny_file_cannot_claim_a_huge_image) {
  for (const u32 codec : {1, 4, 5, 7, 8, 32773, 34887, 50000}) {
    for (const auto& claim : {std::map<u32, u32>{},
                              {{278, 1}},
                              {{279, 0}, {273, 0}},
                              {{279, 1U << 31}},
                              {{322, 1U << 20}, {323, 1U << 20}}}) {
      std::map<u32, u32> tags = claim;
      tags.insert({{256, 100'000}, {257, 100'000}, {258, 8}, {259, codec}, {273, 8}, {279, 4}});
      EXPECT_TRUE(
          mentions(message_of([&] { open_reader(file_with(handmade_tiff(tags, "abcd")), {}); }), "Copy or export"))
          << codec;
    }
  }
}

TEST_F(tiff_pixels, a_tiny_image_cannot_claim_a_huge_tile) {
  const std::string file =
      handmade_tiff({{256, 1}, {257, 1}, {258, 8}, {259, 7}, {273, 8}, {279, 4}, {322, 16}, {323, 1U << 30}}, "abcd");
  EXPECT_TRUE(mentions(refusal(file), "cannot hold"));
}

TEST_F(tiff_pixels, jbig_data_cannot_claim_more_than_its_page) {
  if (TIFFIsCODECConfigured(COMPRESSION_JBIG) == 0) GTEST_SKIP() << "libtiff has no JBIG";
  const auto reversed = [](std::string bytes) {
    TIFFReverseBits(reinterpret_cast<u8*>(bytes.data()), std::ssize(bytes));
    return bytes;
  };
  const test_image ink = random_image(dtype::u8, {19, 43}, "yx", 1);
  const std::string clean =
      reference_file({{.image = ink, .tags = {{compression, COMPRESSION_JBIG}}, .bits = 1, .rows = 19}}, "wl");
  const u32 size = load<u32>(&clean.at(clean.find("\x17\x01", load<u32>(&clean[4])) + 8));
  const std::string stream = reversed(clean.substr(8, size));
  const auto file_of = [&](const std::string& data) {
    const auto bytes = static_cast<u32>(data.size());
    return handmade_tiff({{256, 43}, {257, 19}, {259, COMPRESSION_JBIG}, {273, 8}, {279, bytes}}, reversed(data));
  };

  // The planes, the width and the height.
  for (const std::size_t at : {2, 5, 9}) {
    std::string damaged = stream;
    damaged.at(at) = 0x10;
    EXPECT_TRUE(mentions(refusal(file_of(damaged)), "claims more pixels")) << at;
  }
  EXPECT_TRUE(mentions(refusal(file_of(stream + "\xff\5\0\x10\0\0"s)), "claims more pixels"));
  EXPECT_TRUE(mentions(refusal(file_of(stream.substr(0, 19))), "truncated"));

  // As from a fax machine: an open height, a comment that looks like a correction, and the real one at the end.
  std::string fax = stream + "\xff\5\0\0\0\x13"s;
  fax.replace(8, 4, "\xff\xff\xff\xff");
  fax.at(19) |= 0x20;
  fax.insert(20, "\xff\7\0\0\0\6\xff\5\0\x10\0\0"s);
  EXPECT_TRUE(same_image(decode(file_of(fax)), decode(clean)));
}

TEST_F(tiff_pixels, what_cannot_be_read_is_named) {
  const std::vector<std::pair<std::map<u32, u32>, std::string>> cases{{{{339, 6}, {258, 64}}, "complex"},
                                                                      {{{259, 12345}}, "12345"},
                                                                      {{{262, 3}}, "palette"},
                                                                      {{{256, 0}}, "zero"},
                                                                      {{{256, 1U << 31}}, "2^31"},
                                                                      {{{262, 77}}, "77"},
                                                                      {{{258, 40}}, "40-bit"},
                                                                      {{{259, 5}, {317, 9}}, "predictor 9"}};
  for (auto [tags, cause] : cases) {
    tags.insert({{256, 1}, {257, 1}, {258, 8}, {273, 8}, {279, 8}});
    EXPECT_TRUE(mentions(refusal(handmade_tiff(tags, "abcdefgh")), cause));
  }
  std::string loop = handmade_tiff({{256, 1}, {257, 1}, {258, 8}, {273, 8}}, "ab");
  loop.at(loop.size() - 4) = 10;
  EXPECT_TRUE(mentions(refusal(loop), "loop"));
}

}  // namespace
}  // namespace tilewave::detail
