#include "support/random_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include <fmt/format.h>

namespace tilewave::testing {
namespace {

class recipes {
 public:
  recipes(random_source& random, const image_info& input, std::filesystem::path folder)
      : random_(random), input_(input), folder_(std::move(folder)) {}

  std::string draw(const std::string& name) {
    using arguments = std::function<std::string()>;
    const arguments operand = [&] { return random_() % 2 == 0 ? "3" : plane_file(); };
    const arguments window = [&] {
      return "--size " + (random_() % 5 == 0 ? sides({"5", "19"}) + " --shape disk"
                                             : sides({"2", "3", "7", "19", "1,41", "41,1", "63"}));
    };
    const arguments lines = [&] { return random_() % 2 == 0 ? "" : "--axis " + letter(input_.axes); };
    const std::map<std::string, arguments> known{
        {"stretch", [&] { return word({"", "--percentiles 1,99", "--percentiles 2,50 --per-channel"}); }},
        {"gray", [&] { return word({"", "", "--keep-channels"}); }},
        {"threshold", [&] { return word({"otsu", "otsu", "7"}); }},
        {"cast", [&] { return std::string(to_string(one_of(random_, all_types))); }},
        {"add", operand},
        {"calc",
         [&] {
           return word({"'(p - 20) / (p + 20)'", "'where(x > y, p, 3 - p)'", "'p * 2, p > 3'", "'p[1] - p[0]'"});
         }},
        {"subtract", operand},
        {"multiply", operand},
        {"divide", operand},
        {"mask", [&] { return (is_large() ? file_of("plane", {1, 1}) : plane_file()) + " --set-nodata 0"; }},
        {"project",
         [&] { return "--op " + word({"max", "sum", "mean", "median"}) + " --axis " + letter(input_.axes); }},
        {"scan", [&] { return "--op " + (is_float(input_.type) ? word({"sum", "max"}) : "max"); }},
        {"sort", lines},
        {"argsort", lines},
        {"gather", [&] { return file_of("indices", {between(random_, 1, 7), 5}); }},
        {"select", [&] { return word({"--gt 3", "--ne 0 --indices"}); }},
        {"warp", [&] { return "--rotate " + word({"0", "3", "45", "90"}) + " --scale " + word({"0.1", "1", "1.7"}); }},
        {"resize", [&] { return "--scale " + word({"0.02", "0.37", "0.5", "1.6"}); }},
        {"crop", [&] { return fmt::format("0,0,{},{}", part_of('x'), part_of('y')); }},
        {"flip", [&] { return letter(has('z') ? "xyz" : "xy"); }},
        {"pick", [&] { return (has('s') ? "s " : "z ") + word({"0", "1,0"}); }},
        {"gaussian", [&] { return "--sigma " + sides({"0.7", "2", "0,9", "12"}); }},
        {"mean-filter", window},
        {"median-filter", [&] { return "--size " + sides({"2", "3", "1,9"}); }},
        {"minimum-filter", window},
        {"maximum-filter", window},
        {"opening", window},
        {"closing", window},
        {"tophat", window},
        {"laplacian", [&] { return "--sigma " + sides({"0.7", "2", "0,3"}); }},
        {"variance-filter", [&] { return "--size " + sides({"2", "5", "1,19"}); }},
        {"nl-means", [&] { return "--strength 9 --patch 3 --search " + sides({"3", "5"}); }},
        {"clahe", [&] { return "--tiles " + word({"1,1", "3,2"}); }},
        {"deskew", [&] { return "--angle 30 --spacing 1,1,1" + word({"", " --axis y"}); }},
        {"stack", [&] { return letter("tzyx") + " @input"; }},
        {"watershed", [&] { return "--seeds " + (is_large() ? std::string("@input") : plane_file()); }},
        {"overlay", [&] { return (is_large() ? std::string("@input") : plane_file()) + " --outline"; }},
        {"convolve", [&] { return file_of("kernel", {between(random_, 1, 7), 5}); }}};
    return known.contains(name) ? name + " " + known.at(name)() : find_step(name)->example;
  }

 private:
  std::string word(const std::vector<std::string>& choices) { return one_of(random_, choices); }
  std::string letter(std::string_view letters) { return {letters[random_() % letters.size()]}; }
  [[nodiscard]] bool has(char axis) const { return input_.axes.find(axis) != std::string::npos; }
  [[nodiscard]] std::int64_t length(char axis) const {
    return has(axis) ? input_.shape[static_cast<int>(input_.axes.find(axis))] : 1;
  }
  std::int64_t part_of(char axis) { return between(random_, 1, length(axis)); }
  std::string sides(const std::vector<std::string>& flat) {
    return has('z') && random_() % 3 == 0 ? "3,3,3" : word(flat);
  }

  [[nodiscard]] bool is_large() const { return length('y') * length('x') > 1 << 22; }
  std::string plane_file() { return is_large() ? "3" : file_of("plane", {length('y'), length('x')}); }

  std::string file_of(const char* kind, const shape& lengths) {
    const std::string name = fmt::format("{}-{}-{}.npy", kind, lengths[0], lengths[1]);
    const array ones(dtype::u8, lengths);
    fill(ones, 1);
    write(ones, folder_ / name, {.overwrite = true});
    return folder_ / name;
  }

  random_source& random_;
  const image_info& input_;
  std::filesystem::path folder_;
};

}  // namespace

std::string draw_step(random_source& random, const std::string& name, const image_info& input,
                      const std::filesystem::path& folder) {
  return recipes(random, input, folder).draw(name);
}

std::vector<std::string> computing_steps() {
  std::vector<std::string> names;
  for (const step_description* step : steps()) {
    if (step->family != step_family::graph && !step->gives_table) names.push_back(step->name);
  }
  return names;
}

image_info draw_layout(random_source& random, dtype type, std::int64_t count) {
  const std::string axes = one_of<std::string>(random, {"yx", "yx", "yxs", "zyx", "zyxs"});
  const std::int64_t depth = axes[0] == 'z' ? one_of<std::int64_t>(random, {2, 7, 50, 300}) : 1;
  const std::int64_t samples = axes.back() == 's' ? one_of<std::int64_t>(random, {3, 3, 4, 24}) : 1;
  const std::int64_t pixels = std::max<std::int64_t>(count / depth / samples, 25);
  const double aspect = one_of<double>(random, {1, 1, 1.8, 0.6, 100, 0.01, 1e5, 1e-5});
  const auto width = std::clamp<std::int64_t>(std::llround(std::sqrt(static_cast<double>(pixels) * aspect)), 5,
                                              std::min<std::int64_t>(pixels / 5, 1 << 24));
  shape lengths;
  for (const char axis : axes)
    lengths.push_back(axis == 'z' ? depth : axis == 'y' ? pixels / width : axis == 'x' ? width : samples);
  return {.type = type, .shape = lengths, .axes = axes, .alpha = samples == 4};
}

}  // namespace tilewave::testing
