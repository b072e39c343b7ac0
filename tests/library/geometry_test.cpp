#include <unistd.h>
#include <filesystem>

#include "library/resample_support.hpp"

namespace tilewave::testing {
namespace {

class rearranging : public resampling {};
TILEWAVE_RUN_EVERYWHERE(rearranging);

/// The elements at `indices` along one axis, and `lengths` updated to theirs.
numbers taken(const numbers& values, shape& lengths, std::size_t position, const std::vector<std::int64_t>& indices) {
  const auto axis = static_cast<int>(position);
  std::int64_t inner = 1;
  for (int later = axis + 1; later < lengths.rank(); ++later) inner *= lengths[later];
  numbers result;
  for (auto line = values.begin(); line != values.end(); line += lengths[axis] * inner) {
    for (const std::int64_t index : indices)
      result.insert(result.end(), line + index * inner, line + (index + 1) * inner);
  }
  lengths[axis] = std::ssize(indices);
  return result;
}

std::vector<std::int64_t> counting(std::int64_t first, std::int64_t count, std::int64_t step = 1) {
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < count; ++i) indices.push_back(first + i * step);
  return indices;
}

crop_options any_area(random_source& random, std::int64_t width, std::int64_t height) {
  const std::int64_t x = between(random, 0, width / 2);
  const std::int64_t y = between(random, 0, height / 2);
  return {x, y, between(random, 1, width - x), between(random, 1, height - y)};
}

std::vector<std::int64_t> any_indices(random_source& random, std::int64_t length) {
  std::vector<std::int64_t> indices(static_cast<std::size_t>(between(random, 1, 4)));
  for (std::int64_t& index : indices) index = between(random, 0, length - 1);
  return indices;
}

TEST_P(rearranging, crops_flips_and_picks_exactly) {
  repeat(50, [&] {
    const scene input = any_scene(random, 40000, flavour::special);
    const std::string& axes = input.meaning.axes;
    shape lengths = input.lengths;
    const auto length_of = [&](char name) { return lengths[static_cast<int>(axes.find(name))]; };

    const char mirrored = axes.find('z') != std::string::npos ? 'z' : one_of<char>(random, {'x', 'y'});
    const crop_options area = any_area(random, input.width, input.height);
    pipeline steps = pipeline{}.flip(mirrored).crop(area);
    numbers expected =
        taken(input.values, lengths, axes.find(mirrored), counting(length_of(mirrored) - 1, length_of(mirrored), -1));
    expected = taken(expected, lengths, axes.find('x'), counting(area.x, area.width));
    expected = taken(expected, lengths, axes.find('y'), counting(area.y, area.height));
    for (const char name : axes) {
      if (name == 'x' || name == 'y' || random() % 3 == 0) continue;
      const std::vector<std::int64_t> indices = any_indices(random, length_of(name));
      steps.pick(name, indices);
      expected = taken(expected, lengths, axes.find(name), indices);
    }
    EXPECT_TRUE(same_values(values_of(image_of(steps, input).samples()), expected));
  });
}

TEST_P(rearranging, picks_samples_in_falling_order) {
  for (const std::int64_t samples : {3, 4, 6}) {
    shape lengths{3, 41, samples};
    const numbers values = random_values(random, dtype::u8, lengths.count());
    const std::vector<std::int64_t> indices = counting(samples / 2 + 1, 3, -1);
    const numbers found =
        result_of(pipeline{}.pick('s', indices), dtype::u8, lengths, values, {.axes = "yxs", .alpha = false});
    EXPECT_EQ(found, taken(values, lengths, 2, indices));
  }
}

pipeline any_step(random_source& random, pipeline steps, const image_info& input, std::int64_t kind) {
  const auto length_of = [&](char name) { return input.shape[static_cast<int>(input.axes.find(name))]; };
  const char last = input.axes.back() == 's' ? 's' : input.axes.front();
  if (kind == 0) return steps.flip(one_of<char>(random, {'x', 'y'}));
  if (kind == 1) return steps.crop(any_area(random, length_of('x'), length_of('y')));
  if (kind == 2 && last != 'y') return steps.pick(last, any_indices(random, length_of(last)));
  if (kind == 3) return steps.resize({.scale = one_of<double>(random, {0.04, 0.4, 0.9, 1.3})});
  if (kind == 4) return steps.stretch({.range = {1, 200}});
  return steps.warp({.scale = 0.8, .rotate = one_of<double>(random, {0, 17, 90, 200}), .shift = {0.3, 2}});
}

TEST_P(rearranging, gives_a_chain_the_bits_of_its_steps_one_by_one) {
  repeat(40, [&] {
    const scene input = any_scene(random, 30000, flavour::ordinary);
    const array plain = make_array(input.type, input.lengths, input.values);
    image expected(plain, input.meaning);
    pipeline chain;
    for (int i = 0; i < 4; ++i) {
      const std::int64_t kind = between(random, 0, 6);
      random_source twin = random;
      chain = any_step(twin, chain, expected.info(), kind);
      expected = any_step(random, {}, expected.info(), kind)(expected, plain_cpu());
    }
    const image actual = chain(image_view(scattered(plain), input.meaning), any_budget());
    EXPECT_EQ(actual.info().axes, expected.info().axes);
    EXPECT_TRUE(bytes_of(actual.samples()) == bytes_of(expected.samples()));
  });
}

TEST_P(rearranging, streams_from_file_to_file_and_names_its_steps) {
  const std::filesystem::path stem =
      std::filesystem::temp_directory_path() / ("tilewave-geometry-" + std::to_string(getpid()));
  const array input =
      make_array(dtype::u8, {300, 411, 3}, random_values(random, dtype::u8, std::int64_t{300} * 411 * 3));
  const pipeline steps = pipeline{}
                             .crop({3, 4, 400, 290})
                             .flip('y')
                             .pick('s', {2, 1, 0})
                             .warp({.scale = 0.65, .rotate = 17})
                             .resize({.scale = 0.7});
  for (const char* const format : {".png", ".tif", ".npy"}) {
    const std::string from = stem.string() + "-in" + format;
    const std::string to = stem.string() + "-out" + format;
    write(input, from);
    steps.run(from, to, {}, device(256 << 10));
    EXPECT_TRUE(bytes_of(read(to).samples()) == bytes_of(steps(input, plain_cpu()).samples())) << format;
    std::filesystem::remove(from);
    std::filesystem::remove(to);
  }
  std::string names;
  steps(input, executor({.device = "cpu", .on_pass = [&](const pass_report& pass) { names += pass.name; }}));
  EXPECT_EQ(names, "crop, flip, pick, warp, resize");
}

image described(const shape& lengths, const metadata& known, const image_options& meaning = {}) {
  const array samples = make_array(dtype::u8, lengths, numbers(static_cast<std::size_t>(lengths.count()), 1));
  image_info info = image_view(samples, meaning).info();
  info.metadata = known;
  return {samples, info};
}

TEST(geometry, moves_the_georeferencing_with_the_pixels) {
  const image input = described(
      {10, 20}, {.spacing = {.x = 1, .y = 3}, .geotiff = georeference{{30, 30, 0}, {0, 0, 0, 1000, 5000, 0}}});
  const metadata smaller = pipeline{}.crop({4, 2, 8, 6}).resize({{4, 2}})(input).info().metadata;
  EXPECT_EQ(smaller,
            (metadata{.spacing = {.x = 2, .y = 9}, .geotiff = georeference{{60, 90, 0}, {0, 0, 0, 1120, 4940, 0}}}));
  EXPECT_EQ(warp(input, {.shift = {2, 0.5}}).info().metadata.geotiff,
            (georeference{{30, 30, 0}, {0, 0, 0, 940, 5015, 0}}));
  // Two flips are a half turn.
  EXPECT_EQ(pipeline{}.flip('x').flip('y').warp({.rotate = 180})(input).info().metadata, input.info().metadata);
  EXPECT_NE(flip(input, 'x').info().metadata, input.info().metadata);
}

TEST(geometry, notes_once_the_metadata_that_it_drops) {
  std::vector<std::string> notes;
  const executor noting(
      {.on_note = [&](std::string_view note) { notes.emplace_back(note.substr(0, note.find(','))); }});
  const image input = described({6, 5, 5, 3}, {.spacing = {.x = 1, .y = 3, .z = 2}, .icc_profile = {1}});
  EXPECT_EQ(pick(input, 'z', {5, 3, 1}, noting).info().metadata.spacing.z, 4);
  EXPECT_EQ(pipeline{}.warp({.rotate = 30}).pick('z', {0, 1, 3}).pick('s', {1})(input, noting).info().metadata,
            metadata{});
  EXPECT_EQ(notes, (std::vector<std::string>{"warp: the resolution is dropped", "pick: the spacing along z is dropped",
                                             "pick: the colour profile is dropped"}));
}

TEST(pick, drops_the_axis_of_one_index_and_keeps_alpha_only_in_last_place) {
  const image input = described({2, 5, 6, 4}, {});
  EXPECT_EQ(parse_recipe("pick Z -1")(input).info().axes, "yxs");
  EXPECT_TRUE(pick(input, 's', {1, 3}).info().alpha);
  EXPECT_FALSE(pick(input, 's', {3, 1}).info().alpha);
  EXPECT_FALSE(pick(input, 's', {3}).info().alpha);
}

TEST(geometry, refuses_steps_that_do_not_fit_before_any_pass) {
  int passes = 0;
  const executor counted({.on_pass = [&](const pass_report&) { ++passes; }});
  const image input = described({4, 5, 3}, {});
  const auto refused = [&](std::string_view words, const std::string& step) {
    return refuses(words, [&] { parse_recipe("stretch " + step)(input, counted); });
  };
  EXPECT_TRUE(refused("crop: 1,0,5,4 reaches outside the image, which is 5x4", "crop 1,0,5,4"));
  EXPECT_TRUE(refused("crop: 9223372036854775807,0,2,1 reaches", "crop 9223372036854775807,0,2,1"));
  EXPECT_TRUE(refused("crop: -1,0,2,2 is empty or outside", "crop -1,0,2,2"));
  EXPECT_TRUE(refused("flip: the input has no axis z", "flip z"));
  EXPECT_TRUE(refused("flip: expected x|y|z", "flip xy"));
  EXPECT_TRUE(refused("pick: there is no index 3 along s", "pick s 0,3"));
  EXPECT_TRUE(refused("pick: the input has no axis c", "pick c 0"));
  EXPECT_TRUE(refuses("so leave this step out", [] { parse_recipe("pick c 0")(array(dtype::u8, {2, 5})); }));
  EXPECT_TRUE(refuses("pick along s", [] { parse_recipe("pick c 0")(array(dtype::u8, {2, 5, 3})); }));
  EXPECT_TRUE(refuses("Did you mean \"project --op max\"?", [] { parse_recipe("project max"); }));
  EXPECT_EQ(passes, 0);
}

}  // namespace
}  // namespace tilewave::testing
