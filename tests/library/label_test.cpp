#include <map>

#include "library/objects_support.hpp"

namespace tilewave::testing {
namespace {

class labelling : public objects_suite {};
TILEWAVE_RUN_EVERYWHERE(labelling);

TEST_P(labelling, numbers_objects_in_the_order_of_their_first_pixels) {
  repeat(80, [&] {
    stack mask = any_mask(any_lengths(30000));
    const dtype type = one_of(random, all_types);
    const index_type values = one_of<index_type>(random, {1, 1, 2, 3});
    for (number& value : mask.values) value *= static_cast<number>(between(random, 1, values));
    const std::optional<scalar> nodata = random() % 4 == 0 ? std::optional<scalar>(2) : std::nullopt;
    const image input = placed(mask, type, nodata);
    if (nodata) std::ranges::replace(mask.values, 2, 0);
    const connectivity kind = any_connectivity();
    const image found = label(input, {kind}, some_budget());
    ASSERT_EQ(found.info().type, dtype::u32);
    ASSERT_TRUE(same_values(values_of(found.samples()), reference_labels(mask, kind).values))
        << to_string(mask.lengths);
  });
}

TEST_P(labelling, gives_any_box_of_its_result) {
  repeat(20, [&] {
    const stack mask = any_mask(any_lengths(30000));
    const index_type x = between(random, 0, mask.lengths[3] - 1);
    const crop_options area{x, 0, between(random, 1, mask.lengths[3] - x), mask.lengths[2]};
    const image whole(make_array(dtype::u32, mask.lengths, reference_labels(mask, connectivity::full).values),
                      {.axes = "tzyx", .alpha = false});
    ASSERT_TRUE(bytes_of(pipeline{}.label().crop(area).transpose()(placed(mask, dtype::u8), some_budget()).samples()) ==
                bytes_of(pipeline{}.crop(area).transpose()(whole, plain_cpu()).samples()));
  });
}

TEST_P(labelling, takes_channels_and_planes_apart) {
  const stack mask = any_mask({6, 4, 9, 40});
  const array samples = make_array(dtype::u8, {2, 3, 4, 9, 40}, mask.values);
  EXPECT_TRUE(same_values(values_of(label(image_view(samples, {.axes = "tczyx"}), {}, device()).samples()),
                          reference_labels(mask, connectivity::full).values));
  stack planes = mask;
  planes.lengths = {24, 1, 9, 40};
  EXPECT_TRUE(
      same_values(values_of(label(image_view(samples, {.axes = "tzcyx"}), {.planes = true}, device()).samples()),
                  reference_labels(planes, connectivity::full).values));
}

TEST_P(labelling, counts_only_whole_objects_against_the_type) {
  stack comb({1, 1, 2, 599}, 1);
  for (index_type x = 1; x < 599; x += 2) comb.values[x] = 0;
  EXPECT_EQ(max(label(placed(comb, dtype::u8), {.dtype = dtype::u8}, device(8192)).samples()), 1);
  std::fill(comb.values.begin() + 599, comb.values.end(), 0);
  EXPECT_TRUE(refuses<overflow_error>("300 objects, and u8 holds 255",
                                      [&] { label(placed(comb, dtype::u8), {.dtype = dtype::u8}, device()); }));
  comb.lengths = {2, 1, 1, 599};
  std::fill_n(comb.values.begin() + 400, 199, 0);
  std::copy_n(comb.values.begin(), 599, comb.values.begin() + 599);
  EXPECT_EQ(max(label(placed(comb, dtype::u8), {.dtype = dtype::u8}, device()).samples()), 200);
}

TEST_P(labelling, fills_the_background_that_cannot_reach_the_border) {
  repeat(40, [&] {
    const stack mask = any_mask(any_lengths(30000));
    stack expected(mask.lengths, 255);
    std::vector<bool> seen(mask.values.size());
    for (index_type i = 0; i < mask.count(); ++i) {
      if (seen[i] || mask.values[i] != 0 || !mask.is_on_border(i)) continue;
      for (const index_type pixel :
           mask.region_from(i, connectivity::face, seen, [&](auto, auto to) { return mask.values[to] == 0; }))
        expected.values[pixel] = 0;
    }
    ASSERT_TRUE(same_values(values_of(fill_holes(placed(mask, one_of(random, all_types)), {}, some_budget()).samples()),
                            expected.values));
  });
}

TEST_P(labelling, relabel_keeps_the_order_of_the_values) {
  repeat(40, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::i16, dtype::u32, dtype::i32, dtype::u64, dtype::i64});
    const stack labels = any_labels(any_lengths(10000), type);
    std::map<std::pair<index_type, number>, int> ranks;
    for (index_type i = 0; i < labels.count(); ++i) {
      if (labels.values[i] != 0) ranks[{labels.volume_of(i), labels.values[i]}] = 0;
    }
    std::vector<int> counts(labels.lengths[0]);
    for (auto& [key, rank] : ranks) rank = ++counts[key.first];
    numbers expected;
    for (index_type i = 0; i < labels.count(); ++i) expected.push_back(ranks[{labels.volume_of(i), labels.values[i]}]);
    ASSERT_TRUE(same_values(values_of(relabel(placed(labels, type), {}, some_budget()).samples()), expected))
        << to_string(type);
  });
}

TEST(objects, refuse_what_is_no_image_of_labels) {
  const array reals(dtype::f32, {5, 6});
  const array whole(dtype::u8, {5, 6});
  EXPECT_TRUE(refuses("cast u32", [&] { relabel(reals); }));
  EXPECT_TRUE(refuses("labels are integers", [&] { watershed(whole, {.seeds = reals}); }));
  EXPECT_TRUE(
      refuses("must agree along x", [&] { watershed(whole, {.seeds = whole, .mask = array(dtype::u8, {5, 7})}); }));
  EXPECT_TRUE(refuses("give it the axes zyx", [&] { label(array(dtype::u8, {4, 4, 4})); }));
  EXPECT_TRUE(refuses("cannot be f32", [&] { label(whole, {.dtype = dtype::f32}); }));
}

TEST(objects, of_an_empty_image_are_none) {
  const array none(dtype::u8, {0, 7});
  for (const pipeline& steps :
       {pipeline{}.label(), pipeline{}.relabel(), pipeline{}.fill_holes(), pipeline{}.distance(),
        pipeline{}.expand_labels({2}), pipeline{}.maxima({{3}}), pipeline{}.watershed({none}),
        pipeline{}.split_objects(), pipeline{}.filter_objects({1}), pipeline{}.overlay({none}), pipeline{}.colorize()})
    EXPECT_EQ(steps(none).info().shape[1], 7);
  EXPECT_EQ(measure(none, {none, {"all"}}).rows(), 0);
}

}  // namespace
}  // namespace tilewave::testing
