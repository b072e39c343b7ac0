#include <algorithm>

#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

class copying : public everywhere {};
TILEWAVE_RUN_EVERYWHERE(copying);

/// Reads a host view one byte at a time.
std::vector<std::uint8_t> walk(const const_view& elements) {
  std::vector<std::uint8_t> bytes;
  const std::int64_t width = size_of(elements.type());
  for (std::int64_t i = 0; i < elements.size(); ++i) {
    const auto* address = static_cast<const std::uint8_t*>(elements.data());
    for (std::int64_t rest = i, axis = elements.rank() - 1; axis >= 0;
         rest /= elements.shape()[static_cast<int>(axis--)]) {
      address += rest % elements.shape()[static_cast<int>(axis)] * elements.strides()[static_cast<int>(axis)];
    }
    for (std::int64_t k = 0; k < width; ++k) bytes.push_back(address[elements.is_byte_swapped() ? width - 1 - k : k]);
  }
  return bytes;
}

TEST_P(copying, reads_any_view_as_its_strides_say) {
  repeat(150, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::u16, dtype::u32, dtype::u64});
    shape lengths = any_shape(static_cast<int>(between(random, 1, 3)), 40000);
    if (random() % 3 == 0) lengths = {between(random, 1, 300), between(random, 1, 300), between(random, 1, 5)};
    const array source = make_array(type, lengths, random_values(random, type, lengths.count()));
    const array placed = copy(source, any_location(), device());

    const_view expected = source;
    const_view given = placed;
    const auto both = [&](auto change) {
      expected = change(expected);
      given = change(given);
    };
    for (int axis = 0; axis < lengths.rank(); ++axis) {
      const auto step = one_of<std::int64_t>(random, {1, 1, 1, 1, -1, 2, 3, -2});
      const std::int64_t count = std::max<std::int64_t>(lengths[axis] / std::abs(step) - between(random, 0, 1), 1);
      both([&](const const_view& v) { return v.sliced(axis, step > 0 ? 0 : lengths[axis] - 1, count, step); });
    }
    if (lengths.rank() == 2 && random() % 2 == 0) both([](const const_view& v) { return v.permuted({1, 0}); });
    if (lengths.rank() == 3) {
      const auto order = one_of<shape>(random, {{0, 1, 2}, {1, 0, 2}, {1, 0, 2}, {2, 0, 1}, {1, 2, 0}, {2, 1, 0}});
      both([&](const const_view& v) { return v.permuted(order); });
    }
    if (random() % 6 == 0) both([](const const_view& v) { return v.byte_swapped(); });

    const array result = any_output(type, given.shape());
    copy(given, result, any_budget());
    EXPECT_EQ(bytes_of(result), walk(expected));
  });
}

TEST_P(copying, packs_small_pixels_that_are_reversed_spaced_or_reordered) {
  repeat(100, [&] {
    const dtype type = one_of<dtype>(random, {dtype::u8, dtype::u8, dtype::u16, dtype::u32});
    const shape lengths{between(random, 1, 3), between(random, 2, 90), between(random, 1, 5)};
    const std::vector<std::uint8_t> bytes =
        bytes_of(make_array(type, lengths, random_values(random, type, lengths.count())));
    const_view pixels(bytes.data(), type, lengths);
    for (const int axis : {1, 2}) {
      const auto step = one_of<std::int64_t>(random, {1, 1, -1, -1, 2, -2});
      const std::int64_t count = std::max<std::int64_t>(lengths[axis] / std::abs(step) - between(random, 0, 1), 1);
      pixels = pixels.sliced(axis, step > 0 ? 0 : lengths[axis] - 1, count, step);
    }
    std::vector<std::uint8_t> packed(static_cast<std::size_t>(pixels.size() * size_of(type)));
    copy(pixels, view(packed.data(), type, pixels.shape()), device());
    EXPECT_EQ(packed, walk(pixels));
  });
}

TEST_P(copying, leaves_the_gaps_of_a_strided_output_alone) {
  const array target = copy(make_array(dtype::u8, {3, 5}, numbers(15, 9)), home());
  copy(make_array(dtype::u8, {3, 2}, {1, 2, 3, 4, 5, 6}), target.sliced(1, 1, 2, 2), device());
  EXPECT_TRUE(same_values(values_of(target), {9, 1, 9, 2, 9, 9, 3, 9, 4, 9, 9, 5, 9, 6, 9}));
}

TEST(views, refuse_what_cannot_be_an_array) {
  std::vector<int> memory(8);
  const view all(memory.data(), {2, 4});
  EXPECT_TRUE(refuses("negative", [&] { view(memory.data(), {-1}); }));
  EXPECT_TRUE(refuses("16 TiB", [&] { view(memory.data(), {1LL << 40, 1LL << 40}); }));
  EXPECT_TRUE(refuses("null", [&] { view(nullptr, dtype::u8, {1}); }));
  EXPECT_TRUE(refuses("at most 6", [&] { shape{1, 1, 1, 1, 1, 1, 1}; }));
  EXPECT_TRUE(refuses("do not lie", [&] { return all.sliced(1, 2, 3); }));
  EXPECT_TRUE(refuses("each of the 2 axes once", [&] { return all.permuted({0, 0}); }));
  EXPECT_TRUE(refuses("cannot become", [&] { return all.reshaped({3, 3}); }));
}

TEST(views, may_interleave_but_not_overlap) {
  std::vector<int> memory{1, 2, 3, 4, 5, 6};
  const view pairs(memory.data(), {3, 2});
  copy(pairs.sliced(1, 0, 1), pairs.sliced(1, 1, 1));
  EXPECT_EQ(memory, (std::vector{1, 1, 3, 3, 5, 5}));
  EXPECT_TRUE(refuses("overlaps", [&] { copy(pairs.sliced(0, 0, 2), pairs.sliced(0, 1, 2)); }));
  EXPECT_TRUE(refuses("own memory", [&] { copy(std::vector{1, 2}, view(memory.data(), dtype::i32, {2}, {0})); }));
}

TEST(scalars, compare_and_convert_exactly) {
  EXPECT_GT(scalar((std::int64_t{1} << 53) + 1), scalar(0x1p53));
  EXPECT_EQ(scalar(2), scalar(2.0));
  EXPECT_EQ(to_string(parse_scalar("-18446744073709551617")), "-18446744073709551617");
  EXPECT_EQ(parse_scalar(" +1e3 ").as<int>(), 1000);
  EXPECT_TRUE(refuses<overflow_error>("does not fit u8", [] { return scalar(256).as<std::uint8_t>(); }));
  EXPECT_TRUE(refuses("whole number", [] { return scalar(0.5).as<int>(); }));
  EXPECT_TRUE(refuses("not a number", [] { return parse_scalar("1,5"); }));
}

TEST(sizes, are_read_in_powers_of_1024) {
  EXPECT_EQ(parse_size("4096"), 4096);
  EXPECT_EQ(parse_size("1M"), 1 << 20);
  EXPECT_EQ(parse_size("1.5 GiB"), 3 << 29);
  EXPECT_EQ(parse_size("2kb"), 2048);
  for (const char* text : {"", "M", "0", "-1M", "1X", "1Mi", "nan"})
    EXPECT_TRUE(refuses("not a size", [&] { parse_size(text); })) << text;
}

}  // namespace
}  // namespace tilewave::testing
