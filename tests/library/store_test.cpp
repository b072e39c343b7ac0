// Stores, pyramids and sequences have the same bytes however they are written, and give back what they were given.
// tests/python checks them against other programs.

#include <filesystem>
#include <fstream>
#include <map>

#include <fmt/format.h>

#include "support/everywhere.hpp"
#include "support/random_jobs.hpp"
#include "support/scratch_folder.hpp"

namespace tilewave::testing {
namespace {

namespace fs = std::filesystem;

std::map<fs::path, std::string> files_in(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    std::ifstream file(entry.path(), std::ios::binary);
    files[entry.path().lexically_relative(folder)].assign(std::istreambuf_iterator<char>(file), {});
  }
  return files;
}

class stores : public everywhere {
 protected:
  image draw(const shape& lengths, const std::string& axes, const std::vector<dtype>& types) {
    const dtype type = one_of(random, types);
    return image(make_array(type, lengths, random_values(random, type, lengths.count())), {.axes = axes});
  }

  /// The other way is in tiles and in a small budget. Returns the folder that has the output.
  fs::path write_two_ways(const image& input, const std::string& name, const write_options& options) {
    for (const char* folder : {"plain", "tiled"}) {
      fs::remove_all(folder_.path() / folder);
      fs::create_directory(folder_.path() / folder);
    }
    write(input, folder_.path() / "plain" / name, options, plain_cpu());
    write(transpose(lazy(transpose(input, plain_cpu()))), folder_.path() / "tiled" / name, options, some_budget());
    EXPECT_TRUE(files_in(folder_.path() / "plain") == files_in(folder_.path() / "tiled"));
    return folder_.path() / "tiled";
  }

  void expect_samples(const lazy& found, const image& input) {
    EXPECT_TRUE(bytes_of(found.compute(some_budget()).samples()) == bytes_of(input.samples()));
    const crop_options area{3, 2, between(random, 1, 15), between(random, 1, 15)};
    EXPECT_TRUE(bytes_of(crop(found, area).compute(some_budget()).samples()) ==
                bytes_of(crop(input, area, plain_cpu()).samples()));
  }

 private:
  executor some_budget() { return device(one_of<std::int64_t>(random, {1 << 17, 1 << 20, 1 << 26})); }

  const scratch_folder folder_;
};

TILEWAVE_RUN_EVERYWHERE(stores);

TEST_P(stores, a_zarr_with_any_chunks) {
  repeat(6, [&] {
    const image input = draw({between(random, 1, 9), between(random, 20, 150), between(random, 20, 150)}, "zyx",
                             {dtype::u8, dtype::i16, dtype::f16, dtype::f32, dtype::u64});
    const auto name = one_of<std::string>(random, {"a.zarr", "a.ome.zarr"});
    const write_options options{
        .compression = one_of(random, format_named("zarr")->compressions),
        .chunks = {between(random, 1, 9), 2 * between(random, 8, 40), 2 * between(random, 8, 40)},
        .zarr_version = one_of<int>(random, {2, 3})};
    SCOPED_TRACE(fmt::format("{} {} in {}", to_string(input.info().shape), to_string(input.info().type), name));
    expect_samples(open(write_two_ways(input, name, options) / name), input);
  });
}

TEST_P(stores, a_zarr_with_shards) {
  repeat(1, [&] {
    const scratch_folder folder;
    const image corner = draw({3, 30, 40}, "zyx", {dtype::u64});
    write(pad(lazy(corner), {{1100, 1000, 1400, 1300}}), folder.path() / "a.zarr", {.chunks = {128, 128}},
          device(1 << 24));
    EXPECT_EQ(files_in(folder.path()).size(), 4);
    expect_samples(crop(open(folder.path() / "a.zarr"), {1100, 1000, 40, 30}), corner);
  });
}

TEST_P(stores, a_tiff_with_levels) {
  repeat(2, [&] {
    const image input = draw({between(random, 20, 60), between(random, 513, 1200), 3}, "yxs", {dtype::u8, dtype::f32});
    const auto name = one_of<std::string>(random, {"a.tif", "a.ome.tif"});
    const fs::path folder = write_two_ways(input, name, {.compression = "zstd", .pyramid = true});
    expect_samples(open(folder / name), input);
    EXPECT_EQ(open(folder / name, {.level = 1}).info().shape[1], (input.info().shape[1] + 1) / 2);
  });
}

TEST_P(stores, numbered_files) {
  repeat(3, [&] {
    const image input =
        draw({between(random, 2, 40), between(random, 20, 150), between(random, 20, 150)}, "tyx", {dtype::u16});
    const auto name = one_of<std::string>(random, {"{t}.png", "{t:03}.tif", "{t}.zarr"});
    expect_samples(open(write_two_ways(input, name, {}), {.sequence = 't'}), input);
  });
}

}  // namespace
}  // namespace tilewave::testing
