// The steps of volumes, round windows and views give the same bits on every device, in every budget and from every
// layout. tests/python compares those with the references.

#include <fmt/format.h>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class volume_steps : public everywhere {
 protected:
  std::string word(const std::vector<std::string>& choices) { return one_of(random, choices); }
  std::string border() { return " --border " + word({"reflect", "edge", "constant"}); }

  /// `most` limits the pixels of a plane.
  void compare(int count, std::int64_t most, const std::vector<dtype>& types,
               const std::function<std::string()>& draw) {
    repeat(count, [&] {
      const dtype type = one_of(random, types);
      const std::string axes = word({"zyx", "zyx", "zyx", "zyxs", "tzcyx"});
      const std::int64_t width =
          one_of<std::int64_t>(random, {between(random, 1, 40), between(random, 1, 400), 64, 272});
      shape lengths;
      for (const char axis : axes)
        lengths.push_back(axis == 'x' ? width
                                      : between(random, 1,
                                                axis == 'y'   ? most / width + 1
                                                : axis == 'z' ? 11
                                                : axis == 's' ? 4
                                                              : 2));
      const array values = make_array(type, lengths, random_values(random, type, lengths.count(), any_flavour(random)));
      const image_options meaning{
          .axes = axes,
          .alpha = axes.back() == 's' && lengths[3] % 2 == 0 && random() % 2 == 0,
          .nodata = random() % 4 == 0 && type != dtype::boolean ? std::optional<scalar>(1) : std::nullopt};
      const std::string recipe = draw();
      SCOPED_TRACE(fmt::format("{} on {} {} {}, alpha {}, nodata {}", recipe, to_string(type), axes, to_string(lengths),
                               *meaning.alpha, meaning.nodata.has_value()));
      const pipeline steps = parse_recipe(recipe);
      const array wanted = steps(image_view(values, meaning), plain_cpu()).samples();
      const array moved = random() % 2 == 0 ? copy(values, home()) : scattered(values);
      const array found = steps(image_view(moved, meaning),
                                device(one_of<std::int64_t>(random, {0, 0, least_budget, 4 * least_budget})))
                              .samples();
      ASSERT_EQ(found.shape(), wanted.shape());
      ASSERT_TRUE(bytes_of(found) == bytes_of(wanted));
    });
  }

  void compare(int count, std::int64_t most, const std::function<std::string()>& draw) {
    std::vector<dtype> types(all_types.begin(), all_types.end());
    types.insert(types.end(), {dtype::u8, dtype::u16, dtype::u16, dtype::f32, dtype::f32});
    compare(count, most, types, draw);
  }

  std::int64_t least_budget = 256 << 10;
};

TILEWAVE_RUN_EVERYWHERE(volume_steps);

TEST_P(volume_steps, disks) {
  compare(40, 6000, [&] {
    const std::string step = word({"mean-filter", "erode", "dilate", "tophat", "median-filter"});
    const std::string size = step == "median-filter" ? word({"3", "5", "7", "9", "11", "3,5,5", "19,17"})
                                                     : word({"3", "9", "31", "5,7,7", "1,133", "41,1", "35,67"});
    return step + " --shape disk --size " + size + border() + word({"", "", " --skip-nodata"});
  });
}

TEST_P(volume_steps, local_statistics) {
  compare(40, 6000, [&] {
    return word(
               {"variance-filter", "stddev-filter", "wiener", "wiener --noise 2", "entropy-filter", "entropy-filter"}) +
           " --size " + word({"3", "6", "3,4,5", "2,110", "17", "9,1"}) + border();
  });
}

TEST_P(volume_steps, non_local_means) {
  compare(12, 3000, [&] {
    return "nl-means --strength " + word({"1", "100"}) +
           word({" --search 5", " --patch 11,3 --search 3,7", " --patch 3,3,3 --search 3,3,3",
                 " --patch 1 --search 4,1"}) +
           border();
  });
}

TEST_P(volume_steps, warps) {
  compare(50, 8000, [&] {
    const std::string how = word({"", "", " --interpolation nearest"});
    if (random() % 3 == 0)
      return "deskew --spacing 2.3,1,1 --angle " + word({"31.8", "-50"}) + word({"", " --coverslip"}) +
             word({"", " --axis y"}) + how;
    return "warp --matrix " +
           word({"0.95,-0.3,0,9.1,0.3,0.95,0,-7,0,0,1,0.4", "0.9,0.2,-0.3,3,-0.25,1.1,0.4,1,0.03,-0.05,0.8,1.5",
                 "0.05,0,0,0,0,0.2,0,0,0,0.01,0.5,0", "1,0,0,-2.5,0,1,0,3.25,0,0,-1.7,6", "0,1,0,0,1,0,0,0,0,0,1,0"}) +
           word({"", " --border edge", " --size 70x50x9"}) + how;
  });
}

TEST_P(volume_steps, resizing) {
  compare(50, 6000, [&] {
    return "resize --scale " + word({"2.5,1,1", "0.4,0.6,0.3", "1,2.1,1.7", "0.5,3,0.1", "1,0.05,1"}) +
           " --interpolation " + word({"linear", "nearest", "mode", "cubic", "lanczos"});
  });
}

TEST_P(volume_steps, views) {
  compare(30, 12000, [&] {
    const std::string margins = fmt::format("{},{},{},{}", between(random, 0, 50), between(random, 0, 9),
                                            between(random, 0, 3), between(random, 0, 70));
    return word({"pad " + margins + border(), "pad " + margins + border(), "reslice " + word({"xz", "yz"}),
                 "pick z ::-2,0", "flip x stack " + word({"t", "z", "c", "y", "x"}) + " @input @input", "composite"});
  });
}

TEST_P(volume_steps, equalising) {
  least_budget = 16 << 20;
  compare(10, 8000, {dtype::u8, dtype::u8, dtype::u16},
          [&] { return "clahe --tiles " + word({"1,1", "3,2", "2,3"}) + " --limit " + word({"0", "2", "4000"}); });
}

TEST_P(volume_steps, tiles_larger_than_a_chunk_are_counted_in_pieces) {
  const array values(dtype::u16, {1500, 1601});
  fill(values, 0, plain_cpu());
  const array mixed = calc("(x * x + y * 77) % 4001", {{"p", values}}, {.dtype = dtype::u16}, plain_cpu()).samples();
  const clahe_options options{{1, 2}, 30};
  const array wanted = clahe(mixed, options, plain_cpu()).samples();
  EXPECT_TRUE(bytes_of(clahe(copy(mixed, home()), options, device()).samples()) == bytes_of(wanted));
  EXPECT_TRUE(bytes_of(clahe(mixed, options, device(8 << 20)).samples()) == bytes_of(wanted));
}

TEST(lengths, with_a_unit_become_samples) {
  const image_info cells{.shape = {9, 9, 9}, .axes = "zyx", .metadata = {.spacing = {0.25, 0.5, 2}, .unit = "um"}};
  EXPECT_EQ(sigma_of("1um", cells), (std::vector{0.5, 2.0, 4.0}));
  EXPECT_EQ(window_of("1500nm,1000nm", cells), (std::vector<std::int64_t>{3, 5}));
  EXPECT_TRUE(refuses("such as 0.5um", [&] { sigma_of("2", cells); }));
}

}  // namespace
}  // namespace tilewave::testing
