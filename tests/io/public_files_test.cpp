// Real files from other programs, against the figures on which two other decoders agreed.

#include <fstream>

#include "core/image.hpp"
#include "support.hpp"

namespace tilewave::detail {
namespace {

void check_row(const test_image& image, std::istream& row) {
  i64 pages = 0;
  i64 height = 0;
  i64 width = 0;
  i64 samples = 0;
  std::string type;
  std::array<double, 4> figures{};
  ASSERT_TRUE(row >> pages >> height >> width >> samples >> type >> figures[0] >> figures[1] >> figures[2] >>
              figures[3]);
  const image_info& info = image.info;
  EXPECT_EQ(length_of(info, 't') * length_of(info, 'z') * length_of(info, 'c'), pages);
  EXPECT_EQ((shape{length_of(info, 'y'), length_of(info, 'x'), length_of(info, 's')}), (shape{height, width, samples}));
  EXPECT_EQ(to_string(info.type), type);

  const std::vector<double> values = image.values();
  long double sum = 0;
  long double weighted = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    sum += values[i];
    weighted += values[i] * static_cast<long double>(i % 251 + 1);
  }
  EXPECT_EQ(std::ranges::min(values), figures[0]);
  EXPECT_EQ(std::ranges::max(values), figures[1]);
  EXPECT_DOUBLE_EQ(static_cast<double>(sum), figures[2]);
  EXPECT_DOUBLE_EQ(static_cast<double>(weighted), figures[3]);
}

class public_files : public testing::TestWithParam<const char*> {};

TEST_P(public_files, decode_to_their_known_figures) {
  const path folder = path("../shared") / GetParam();
  std::ifstream table(folder / "expected.tsv");
  if (!table) GTEST_SKIP() << folder << " is absent";
  std::string name;
  std::getline(table, name);
  int files = 0;
  for (; table >> name; ++files) {
    SCOPED_TRACE(name);
    const test_image image = read_image(folder / name);
    check_row(image, table);
    EXPECT_TRUE(same_image(read_image(folder / name, {.length = 1009, .threads = 3}), image));
    EXPECT_TRUE(same_image(read_image(folder / name, {.length = 4099, .threads = 2, .memory = 1}), image));
    EXPECT_TRUE(same_image(read_piped(contents_of(folder / name)), image));
  }
  EXPECT_GT(files, 0);
}

INSTANTIATE_TEST_SUITE_P(in, public_files, testing::Values("formats", "samples"));

}  // namespace
}  // namespace tilewave::detail
