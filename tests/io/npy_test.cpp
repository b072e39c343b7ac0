#include "support.hpp"

namespace tilewave::detail {
namespace {

using npy = file_test;
using values = std::vector<double>;

std::string npy_file(const std::string& dictionary, const std::string& data, char version = 1) {
  byte_vector length;
  append_number(length, static_cast<u32>(dictionary.size()), std::endian::little);
  return "\x93NUMPY"s + version + '\0' + std::string(as_text(length).substr(0, version == 1 ? 2 : 4)) + dictionary +
         data;
}

std::string dictionary(const std::string& type, const std::string& lengths, const std::string& fortran = "False") {
  return "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + lengths + ", }\n";
}

TEST_F(npy, every_version_and_byte_order_is_read) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_EQ(decode(npy_file(dictionary("'>u2'", "(3,)"), "\0\1\1\0\0\2"s, version)).values(), (values{1, 256, 2}));
    EXPECT_EQ(decode(npy_file(dictionary("'<i2'", "(1,)"), "\xfe\xff", version)).values(), (values{-2}));
  }
  EXPECT_EQ(decode(npy_file(dictionary("'>f8'", "()"), "\x3f\xf8\0\0\0\0\0\0"s)).values(), (values{1.5}));
  EXPECT_EQ(decode(npy_file(dictionary("'>f4'", "()"), "\x3f\xc0\0\0"s)).values(), (values{1.5}));
  EXPECT_EQ(decode(npy_file(dictionary("'|b1'", "(3,)"), "\0\1\7"s)).bytes, "\0\1\1"s);
}

TEST_F(npy, fortran_order_gives_the_logical_array) {
  const test_image image = decode(npy_file(dictionary("'|u1'", "(2, 3, 2)", "True"), "agciekbhdjfl"));
  EXPECT_EQ(image.info.shape, (shape{2, 3, 2}));
  EXPECT_EQ(image.bytes, "abcdefghijkl");
}

TEST_F(npy, headers_from_other_writers_are_read) {
  const test_image image = decode(npy_file(R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})", "abc"));
  EXPECT_EQ(image.bytes, "ab");
  EXPECT_TRUE(mentions(image.notes.at(0), "1 bytes after"));
}

TEST_F(npy, the_header_is_as_numpy_writes_it) {
  const test_image image = random_image(dtype::u16, {2}, "x");
  std::string padded = "{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }";
  padded.resize(117, ' ');
  EXPECT_EQ(encode(image, "npy"), npy_file(padded + "\n", image.bytes));
}

TEST_F(npy, every_type_and_rank_comes_back_unchanged) {
  for (int type = 0; type <= static_cast<int>(dtype::boolean); ++type) {
    for (const shape& lengths : {shape{}, shape{0}, shape{3, 0}, shape{1, 5, 3}, shape{2, 1, 3, 2, 5, 2}}) {
      const test_image image = random_image(static_cast<dtype>(type), lengths, "");
      EXPECT_TRUE(same_image(decode(encode(image, "npy")), image));
    }
  }
}

TEST_F(npy, wrong_files_are_refused_with_the_cause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy_file(dictionary("'|O'", "(1,)"), "x"), "pickled"},
      {npy_file(dictionary("[('a', '<i4')]", "(1,)"), "abcd"), "fields"},
      {npy_file(dictionary("'<c8'", "(1,)"), "abcdefgh"), "<c8"},
      {npy_file(dictionary("'<u2'", "(2,)"), "abc"), "truncated"},
      {npy_file(dictionary("'<u2'", "(1000000, 1000000)"), "abc"), "truncated"},
      {npy_file(dictionary("'<u2'", "(4294967296, 4294967296)"), "abc"), "16 TiB"},
      {npy_file(dictionary("'<u2'", "(-1,)"), "ab"), "makes no sense"},
      {npy_file(dictionary("'|u1'", "(1, 1, 1, 1, 1, 1, 1)"), "a"), "6 axes"},
      {npy_file("{'descr': '|u1'}", "a"), "lacks"},
      {npy_file(dictionary("'|u1'", "(1,)"), "a", 4), "version 4"},
      {npy_file(std::string(mib + 1, ' '), "", 2), "1 MiB"},
      {npy_file(dictionary("'|u1'", "(1,)"), "").substr(0, 20), "truncated"}};
  for (const auto& [bytes, cause] : cases) EXPECT_TRUE(mentions(refusal(bytes), cause));
}

}  // namespace
}  // namespace tilewave::detail
