// Graphs drawn at random have the bits of their steps run one by one, however they are run.

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "support/everywhere.hpp"
#include "support/random_jobs.hpp"
#include "support/scratch_folder.hpp"

namespace tilewave::testing {
namespace {

namespace fs = std::filesystem;

/// A recipe, with what its steps give when each runs by itself.
struct drawn_graph {
  image input;
  std::string recipe;
  image result;
  std::map<fs::path, image> saved;
};

/// A mask's missing pixels are 0 in a file that has no nodata.
image as_bare_file(const image& result) {
  return result.info().metadata.is_mask && result.info().nodata ? fill_nodata(result, {0}) : result;
}

class graph_drawer {
 public:
  /// With `keeps_axes`, nothing is flattened or saved without names for its axes.
  graph_drawer(random_source& random, const image& input, fs::path folder, executor on, bool keeps_axes)
      : random_(random),
        keeps_axes_(keeps_axes),
        folder_(std::move(folder)),
        on_(std::move(on)),
        graph_{input, "", input, {}} {}

  drawn_graph draw(std::int64_t words) && {
    while (words-- > 0) {
      const std::int64_t choice = between(random_, 0, 19);
      if (choice < 2) go_back();
      if (choice >= 2 && choice < 5) save();
      if (choice >= 5 && choice < 10) join();
      if (choice >= 10) step(one_of(random_, choice < 16 ? local_steps_ : computing_steps()));
    }
    return std::move(graph_);
  }

 private:
  void go_back() {
    const named_input earlier = one_of(random_, names_);
    graph_.recipe += fmt::format(" use @{}", earlier.name);
    graph_.result = images_.at(earlier.name);
  }

  void save() {
    const image_info& info = graph_.result.info();
    const bool is_picture = info.axes == "yx" && info.type == dtype::u8 && info.white == 255 && !info.nodata;
    const char* const format = is_picture ? "png" : info.axes.ends_with("yx") && random_() % 2 == 0 ? "tif" : "npy";
    const fs::path path = folder_ / fmt::format("saved{}.{}", graph_.saved.size(), format);
    if (keeps_axes_ && path.extension() == ".npy") return;
    graph_.recipe += " save " + path.string();
    graph_.saved.emplace(path, path.extension() == ".tif" ? graph_.result : as_bare_file(graph_.result));
  }

  void join() {
    try_step(one_of<std::string>(random_, {"add @", "subtract @", "subtract @", "divide @"}) +
             one_of(random_, names_).name);
  }

  /// A step that runs by itself has another `@input`.
  void step(const std::string& name) {
    const std::string words = draw_step(random_, name, graph_.result.info(), folder_);
    try_step(words.ends_with("@input") ? words.substr(0, words.rfind('@') + 1) + names_.back().name : words);
  }

  /// Steps that do not suit the image are left out, and so are those that would leave little of it to test.
  void try_step(const std::string& words) {
    for (const char* word : {"scan", "offsets", "permutation", "sort", "bincount", ".npy"}) {
      if (keeps_axes_ && words.find(word) != std::string::npos) return;
    }
    try {
      const image result = parse_recipe(words, operands_in(words))(graph_.result, on_);
      const std::int64_t count = result.samples().size();
      if (count < 4 || count > 4 * graph_.input.samples().size() || result.samples().rank() == 0) return;
      // The length of a selection is not known before it runs, so nothing can be matched with it.
      if (words.starts_with("select")) return;
      graph_.result = result;
    } catch (const error&) {
      return;
    }
    const std::string name = fmt::format("v{}", names_.size());
    graph_.recipe += fmt::format(" {} as {}", words, name);
    names_.push_back({name, graph_.result});
    images_.emplace(name, graph_.result);
  }

  [[nodiscard]] std::vector<named_input> operands_in(const std::string& words) const {
    std::vector<named_input> used;
    std::ranges::copy_if(names_, std::back_inserter(used),
                         [&](const named_input& each) { return words.ends_with("@" + each.name); });
    return used;
  }

  random_source& random_;
  bool keeps_axes_;
  fs::path folder_;
  executor on_;
  drawn_graph graph_;
  std::vector<named_input> names_{{"v0", graph_.input}};
  std::map<std::string, image> images_{{"v0", graph_.input}};
  std::vector<std::string> local_steps_{"gaussian", "stretch", "threshold", "cast",          "gray",  "pick",
                                        "tophat",   "invert",  "high-pass", "median-filter", "light", "gamma"};
};

/// Files hold bf16 as f32.
array as_stored(const array& samples) { return samples.type() == dtype::bf16 ? cast(samples, dtype::f32) : samples; }

class random_graphs : public everywhere {
 protected:
  drawn_graph draw(const std::vector<dtype>& types, std::int64_t most_samples, bool keeps_axes = false) {
    const image_info layout = draw_layout(random, one_of(random, types), between(random, 500, most_samples));
    const numbers values = random_values(random, layout.type, layout.shape.count());
    const image input(make_array(layout.type, layout.shape, values), {.axes = layout.axes, .alpha = layout.alpha});
    drawn_graph drawn =
        graph_drawer(random, input, folder_.path(), plain_cpu(), keeps_axes).draw(between(random, 3, 16));
    drawn.recipe = "as v0" + drawn.recipe;
    return drawn;
  }

  /// `run` returns the result's samples. A budget may be too small for a window, but seldom is.
  void check(const drawn_graph& drawn, const std::function<array(const pipeline&, const executor&)>& run) {
    for (const std::int64_t budget : {std::int64_t{0}, one_of<std::int64_t>(random, {1 << 17, 1 << 18, 1 << 20})}) {
      SCOPED_TRACE(fmt::format("{} {} {} in {} bytes: {}", drawn.input.info().axes, to_string(drawn.input.info().shape),
                               to_string(drawn.input.info().type), budget, drawn.recipe));
      try {
        const array result = run(parse_recipe(drawn.recipe), device(budget));
        ASSERT_EQ(result.shape(), drawn.result.info().shape);
        ASSERT_TRUE(bytes_of(as_stored(result)) == bytes_of(as_stored(drawn.result.samples())));
      } catch (const out_of_memory&) {
        ASSERT_GT(budget, 0);
        ++refused_;
        continue;
      }
      for (const auto& [path, expected] : drawn.saved) {
        ASSERT_TRUE(bytes_of(read(path, {}, plain_cpu()).samples()) == bytes_of(as_stored(expected.samples()))) << path;
        fs::remove(path);
      }
      ++ran_;
    }
  }

  void TearDown() override {
    // The few trials of a run under compute-sanitizer may well be refused more often.
    if (refused_ + ran_ >= 20) {
      EXPECT_LE(refused_ * 4, ran_);
    }
    everywhere::TearDown();
  }

  const scratch_folder folder_;

 private:
  int ran_ = 0;
  int refused_ = 0;
};

TILEWAVE_RUN_EVERYWHERE(random_graphs);

TEST_P(random_graphs, in_memory_have_the_bits_of_their_steps) {
  repeat(25, [&] {
    const drawn_graph drawn = draw(all_types, 40'000);
    const array placed = scattered(drawn.input.samples());
    check(drawn, [&](const pipeline& steps, const executor& on) {
      return steps(image_view(placed, drawn.input.info()), on).samples();
    });
  });
}

TEST_P(random_graphs, from_files_and_streams_have_the_bits_of_their_steps) {
  repeat(25, [&] {
    drawn_graph drawn = draw({dtype::u8, dtype::u8, dtype::u16, dtype::f32}, 60'000);
    drawn.result = as_bare_file(drawn.result);
    const image_info& info = drawn.input.info();
    // A PNG can be read only once, and in order.
    const bool fits_png = !is_float(info.type) && info.axes[0] == 'y' && (info.axes == "yx" || info.shape[2] <= 4);
    const std::string format = fits_png ? "png" : one_of<std::string>(random, {"npy", "tif"});
    const fs::path input = folder_.path() / ("input." + format);
    const fs::path output = folder_.path() / "output.npy";
    write(drawn.input, input, {.compression = format == "tif" ? "zstd" : "", .overwrite = true}, plain_cpu());
    check(drawn, [&](const pipeline& steps, const executor& on) {
      steps.run(input, output, {.input = {.axes = info.axes, .alpha = info.alpha}, .output = {.overwrite = true}}, on);
      return read(output, {}, plain_cpu()).samples();
    });
  });
}

TEST_P(random_graphs, give_the_same_for_axes_in_any_order) {
  repeat(10, [&] {
    drawn_graph drawn = draw(all_types, 10'000, true);
    const std::string& usual = drawn.input.info().axes;
    const auto positions = [](const std::string& from, const std::string& to) {
      shape order;
      for (const char axis : to) order.push_back(static_cast<std::int64_t>(from.find(axis)));
      return order;
    };
    std::string axes = usual;
    std::ranges::shuffle(axes, random);
    const image turned(copy(drawn.input.samples().permuted(positions(usual, axes)), location::host()),
                       {.axes = axes, .alpha = drawn.input.info().alpha});
    check(drawn, [&](const pipeline& steps, const executor& on) {
      const image result = steps(turned, on);
      return copy(result.samples().permuted(positions(result.info().axes, drawn.result.info().axes)), location::host());
    });
  });
}

}  // namespace
}  // namespace tilewave::testing
