// Reductions and scans of many segments or lines. Each must have the bits that it has alone, which other tests check.

#include "library/ordering_support.hpp"

namespace tilewave::testing {
namespace {

class by_segments : public ordering_suite {
 protected:
  static const_view part(const array& all, const indices& offsets, std::size_t segment) {
    return all.sliced(0, offsets[segment], offsets[segment + 1] - offsets[segment]);
  }

  /// Of integers whose sums fit.
  array any_terms(const shape& lengths) {
    const dtype type = one_of(random, all_types);
    return size_of(type) == 8 && !is_float(type) ? cast(any_keys(dtype::u32, lengths), type) : any_keys(type, lengths);
  }

  scan_options any_scan(const array& values) {
    scan_options options{one_of<scan_op>(random, {scan_op::sum, scan_op::sum, scan_op::min, scan_op::max}),
                         random() % 2 == 0,
                         {},
                         any_nodata(values)};
    if (options.op == scan_op::sum && random() % 4 == 0)
      options.dtype = is_float(values.type()) ? dtype::f64 : dtype::u16;
    return options;
  }
};
TILEWAVE_RUN_EVERYWHERE(by_segments);

TEST_P(by_segments, each_result_is_that_of_its_segment_alone) {
  const executor alone = plain_cpu();
  repeat(90, [&] {
    const array values = any_terms({any_count(20000)});
    indices offsets = any_offsets(values.size());
    if (offsets.size() > 3 && random() % 3 == 0) offsets = indices(offsets.begin() + 1, offsets.end() - 1);
    const std::uint64_t which = random() % 8;
    const bool is_position = which == 5 || which == 6;
    const reduce_options options =
        is_position ? reduce_options{} : reduce_options{random() % 2 == 0, any_nodata(values)};
    SCOPED_TRACE(std::string(to_string(values.type())) + " " + std::to_string(which));
    const auto figure = [&](const auto&... given) {
      const auto whole = [](const auto& found) {
        if constexpr (std::is_same_v<decltype(found), const array&>) {
          return values_of(found);
        } else {
          return numbers{to_number(found)};
        }
      };
      switch (which) {
        case 0: return whole(sum(given...));
        case 1: return whole(mean(given...));
        case 2: return whole(stddev(given...));
        case 3: return whole(min(given...));
        case 4: return whole(max(given...));
        case 5: return whole(argmin(given...));
        case 6: return whole(argmax(given...));
        default: return whole(median(given...));
      }
    };
    numbers expected;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
      const const_view own = part(values, offsets, i);
      expected.push_back(own.size() == 0 ? 7 : figure(own, options, alone)[0] + (is_position ? offsets[i] : 0));
    }
    const array cuts = placed_offsets(offsets);
    ASSERT_TRUE(same_values(figure(placed(values), segments{cuts, 7}, options, some_budget()), expected));
  });
}

TEST(segment_plans, many_short_ones_are_shared_between_threads) {
  const array values(dtype::u16, {5'000'000});
  const array starts(dtype::i32, {values.size() / 5 + 1});
  fill(values, 1);
  iota(starts, {.step = 5});
  pass_report last;
  const executor on({.device = "cpu", .threads = 16, .on_pass = [&](const pass_report& pass) { last = pass; }});
  EXPECT_EQ(minmax(sum(values, segments{starts}, {}, on)), (std::pair<scalar, scalar>(5, 5)));
  EXPECT_GE(last.chunks, 16);
}

TEST_P(by_segments, an_empty_one_sums_to_zero_and_has_no_extreme) {
  const array values = copy(make_array(dtype::i16, {5, -2, 9}), home());
  const array offsets = copy(indices{0, 2, 2, 3, 3}, home());
  EXPECT_EQ(values_of(sum(values, segments{offsets}, {}, device())), (numbers{3, 0, 9, 0}));
  EXPECT_TRUE(
      same_values(values_of(mean(values, segments{offsets}, {}, device())), {1.5, not_a_number, 9, not_a_number}));
  EXPECT_TRUE(refuses("segment 1 is empty", [&] { min(values, segments{offsets}, {}, device()); }));
  EXPECT_TRUE(refuses("segment 1 is empty", [&] { argmax(values, segments{offsets}, {}, device()); }));
  EXPECT_TRUE(refuses("is not one of i16", [&] { min(values, segments{offsets, 0.5}, {}, device()); }));
  const array large = copy(make_array(dtype::i64, {1, 0x1p62L, 0x1p62L}), home());
  const array halves = copy(indices{0, 1, 3}, home());
  EXPECT_TRUE(refuses<overflow_error>("index 1", [&] { sum(large, segments{halves}, {}, device()); }));
  EXPECT_TRUE(refuses<overflow_error>("index 2", [&] { scan(large, {.segments = halves}, device()); }));
  EXPECT_EQ(values_of(scan(large, {.exclusive = true, .segments = halves}, device())), (numbers{0, 0, 0x1p62L}));
}

TEST_P(by_segments, the_first_bad_offset_is_named) {
  repeat(30, [&] {
    const array values = placed(any_keys(dtype::f32, {100 + any_count(20000)}));
    indices offsets = any_offsets(values.size());
    const std::int64_t first = between(random, 0, std::ssize(offsets) - 1);
    for (const std::int64_t position : {between(random, first, std::ssize(offsets) - 1), first})
      offsets[position] = one_of<std::int64_t>(
          random, {-1, values.size() + 1, INT64_MAX, INT64_MIN, position > 0 ? offsets[position - 1] / 2 - 1 : -5});
    const array cuts = placed(offsets);
    const std::string words = "offset at position " + std::to_string(first) + " is";
    EXPECT_TRUE(refuses(words, [&] { stddev(values, segments{cuts}, {}, some_budget()); }));
    EXPECT_TRUE(refuses(words, [&] { median(values, segments{cuts}, {}, some_budget()); }));
    EXPECT_TRUE(refuses(words, [&] { scan(values, {.segments = cuts}, some_budget()); }));
    EXPECT_TRUE(refuses(words, [&] { argsort(values, {.segments = cuts}, some_budget()); }));
  });
  const array values = copy(make_array(dtype::u8, {1, 2, 3}), home());
  EXPECT_TRUE(refuses("position 0 leaves out", [&] { sort(values, {.segments = indices{1, 3}}, device()); }));
  EXPECT_TRUE(refuses("position 1 leaves out", [&] { scan(values, {.segments = indices{0, 2}}, device()); }));
}

TEST_P(by_segments, a_scan_starts_again_in_each) {
  const executor alone = plain_cpu();
  repeat(60, [&] {
    const array values = any_terms({any_count(40000)});
    const indices offsets = any_offsets(values.size());
    scan_options options = any_scan(values);
    std::vector<std::uint8_t> expected;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i)
      std::ranges::copy(bytes_of(scan(part(values, offsets, i), options, alone)), std::back_inserter(expected));
    const array cuts = placed_offsets(offsets);
    options.segments = cuts;
    ASSERT_TRUE(bytes_of(scan(placed(values), options, some_budget())) == expected) << to_string(values.type());
  });
}

TEST_P(by_segments, lines_along_an_axis_are_segments) {
  repeat(50, [&] {
    const shape lengths = random() % 12 == 0 && has_gpu() ? shape{13000, 1, 9} : any_shape(3, 60000);
    const array values = any_terms(lengths);
    const auto along = static_cast<int>(between(random, 0, 2));
    const shape order{along == 0 ? 1 : 0, along == 2 ? 1 : 2, along};
    const array lines = copy(values.permuted(order), location::host());
    indices offsets;
    for (std::int64_t first = 0; first <= values.size(); first += lengths[along]) offsets.push_back(first);
    scan_options options = any_scan(values);
    options.segments = offsets;
    const array expected = scan(lines, options, plain_cpu());
    options.segments.reset();
    options.axis = along;
    const array input = placed(values);
    const reduce_options skipping{random() % 2 == 0, options.nodata};
    ASSERT_TRUE(bytes_of(percentile(input, {0, 31.5, 100}, axis{along}, skipping, some_budget())) ==
                bytes_of(percentile(lines, {0, 31.5, 100}, segments{offsets}, skipping, plain_cpu())));
    const array output =
        expected.type() == input.type() && random() % 2 == 0 ? input : any_output(expected.type(), lengths);
    scan(input, output, options, some_budget());
    ASSERT_TRUE(bytes_of(output.permuted(order)) == bytes_of(expected))
        << to_string(values.type()) << to_string(lengths) << along;
  });
}

TEST_P(by_segments, long_columns_have_the_bits_of_rows) {
  const array values(dtype::f64, {7000, has_gpu() ? 1030 : 9});
  for (double& value : values.span<double>()) value = static_cast<double>(random() >> 11) * 0x1p-50 - 3;
  const array expected = scan(copy(values.permuted({1, 0}), location::host()), {.axis = 1}, plain_cpu());
  EXPECT_TRUE(bytes_of(scan(copy(values, home()), {.axis = 0}, device()).permuted({1, 0})) == bytes_of(expected));
}

TEST_P(by_segments, several_axes_are_reduced_as_one) {
  repeat(25, [&] {
    const shape lengths = any_shape(4, 9000);
    const array values = any_terms(lengths);
    shape order;
    shape named;
    shape kept = lengths;
    for (int each = 0; each < 4; ++each) random() % 2 == 0 ? order.push_back(each) : named.push_back(each);
    for (const std::int64_t each : named) {
      order.push_back(each);
      kept[static_cast<int>(each)] = 1;
    }
    const array lines =
        copy(values.permuted(order), location::host()).reshaped({kept.count(), values.size() / kept.count()});
    if (named.rank() > 1) named[0] = std::exchange(named[1], named[0] - 4);
    const array input = placed(values);
    const array means = mean(input, axes(named), {.keepdims = true}, some_budget());
    EXPECT_EQ(means.shape(), kept);
    EXPECT_TRUE(bytes_of(means) == bytes_of(mean(lines, axis{1}, {}, plain_cpu())));
    EXPECT_TRUE(bytes_of(argmax(input, axes(named), {}, some_budget())) ==
                bytes_of(argmax(lines, axis{1}, {}, plain_cpu())));
    EXPECT_TRUE(bytes_of(median(input, axes(named), {}, some_budget())) ==
                bytes_of(median(lines, axis{1}, {}, plain_cpu())));
  });
  EXPECT_TRUE(refuses("axis 1 comes twice", [] { sum(array(dtype::u8, {0, 0}), axes{1, -1}); }));
}

TEST_P(by_segments, a_percentile_along_a_short_axis_is_that_of_the_sorted_segments) {
  repeat(60, [&] {
    const std::int64_t length = awkward_length(random, 1030) + 1;
    const shape lengths{between(random, 1, 3), length, random() % 4 == 0 ? 1 : awkward_length(random, 300) + 1};
    const array values = any_terms(lengths);
    const reduce_options options{random() % 2 == 0, any_nodata(values)};
    const std::vector<double> percents{one_of<double>(random, {0, 50, 50, 100}),
                                       static_cast<double>(random() % 997) / 10};
    indices offsets;
    for (std::int64_t at = 0; at <= values.size(); at += length) offsets.push_back(at);
    const array lines = copy(values.permuted({0, 2, 1}), location::host());
    EXPECT_TRUE(bytes_of(percentile(placed(values), percents, axis{1}, options, some_budget())) ==
                bytes_of(percentile(lines, percents, segments{offsets}, options, plain_cpu())))
        << to_string(values.type()) << " " << to_string(lengths);
  });
}

TEST_P(by_segments, a_projection_by_percentile_skips_nodata) {
  const image stack(copy(make_array(dtype::i16, {4, 1, 3}, {1, -9, -9, 7, 4, -9, 3, -9, -9, 5, 8, -9}), home()),
                    {.axes = "zyx", .nodata = -9});
  const auto projected = [&](const project_options& options) {
    const image result = project(stack, options, device());
    numbers found = values_of(result.samples());
    std::ranges::replace(found, to_number(result.info().nodata.value()), not_a_number);
    return found;
  };
  EXPECT_TRUE(same_values(projected({project_op::median}), {4, 6, not_a_number}));
  EXPECT_TRUE(same_values(projected({.percentile = 25}), {2.5, 5, not_a_number}));
  EXPECT_TRUE(same_values(projected({project_op::stddev}), {std::sqrt(5.0), 2, not_a_number}));
}

}  // namespace
}  // namespace tilewave::testing
