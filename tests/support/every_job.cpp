#include "support/every_job.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/values.hpp"

namespace tilewave::testing {
namespace {

constexpr std::int64_t width = 157;

/// The standard fixes the engine's output, but not that of its distributions.
array noise(dtype type, const shape& lengths, location where) {
  random_source random(size_of(type) + lengths.count());
  numbers values(lengths.count());
  for (number& value : values) {
    const std::uint64_t bits = random();
    value = is_float(type) ? std::ldexp(static_cast<double>(bits >> 11) - 0x1p51, -53 - static_cast<int>(bits % 7))
                           : static_cast<number>(bits >> (66 - 8 * size_of(type)));
  }
  return copy(make_array(type, lengths, values), where);
}

std::vector<std::pair<std::string, pipeline>> steps_to_try() {
  light_options lights{0.1};
  for (int i = 0; i < 150; ++i) lights.spots.push_back({i % 13 / 13.0, i % 11 / 11.0, 0.05 + i / 1000.0, 0.13});
  const std::vector<double> kernel{0.1, -0.2, 0.3, 0.4, 0.15, 0.25};
  return {
      {"stretch", pipeline{}.stretch({.percentiles = {2, 97}, .per_channel = true})},
      {"gray", pipeline{}.gray().invert()},
      {"light", pipeline{}.light(lights)},
      {"arithmetic", pipeline{}.multiply(1.7).add(3).divide(7).cast(dtype::f16, {.rescale = true})},
      {"calc", pipeline{}.calc("where(p[0] > p[1], sin(p[0]) * exp(-x / 9), log(abs(p[2]) + y) // 0.3), p[1] ** 0.7")},
      {"threshold", pipeline{}.threshold()},
      {"warp", pipeline{}.warp({.matrix = {{0.9, 0.3, -4.2, -0.25, 1.1, 7.7}}})},
      {"resize", pipeline{}.resize({.size = {101, 83}})},
      {"transpose", pipeline{}.flip('x').transpose().pick('s', {2, 0})},
      {"project", pipeline{}.project({.op = project_op::mean, .axis = 'y'})},
      {"gaussian", pipeline{}.gaussian({{1.3, 2}})},
      {"mean-filter", pipeline{}.mean_filter({{4, 19}})},
      {"median-filter", pipeline{}.median_filter({{3}})},
      {"tophat", pipeline{}.tophat({{3, 18}})},
      {"convolve", pipeline{}.convolve(const_view(kernel.data(), {2, 3}))}};
}

void add_array_jobs(std::vector<named_job>& jobs, const array& values) {
  const auto add = [&](const std::string& name, const std::function<array(const executor&)>& run) {
    jobs.push_back({name + " " + std::string(to_string(values.type())), run});
  };
  add("moments", [=](const executor& on) {
    return make_array(dtype::f64, {to_number(sum(values, {}, on)), mean(values, {}, on), stddev(values, {}, on),
                                   static_cast<number>(argmax(values, {}, on)), percentile(values, {37.5}, {}, on)[0]});
  });
  add("sum along", [=](const executor& on) { return sum(values, axis{0}, {}, on); });
  add("histogram", [=](const executor& on) { return histogram(values, {.bins = 37}, on).counts; });
  add("scan", [=](const executor& on) { return scan(values, {}, on); });
  add("select", [=](const executor& on) { return select(values, {.gt = 0.1, .indices = true}, on); });
  const std::vector<std::int64_t> cuts{0, 5, 5, 90, values.size()};
  add("argsort", [=](const executor& on) { return argsort(values, {}, on); });
  add("top-k", [=](const executor& on) { return top_k(values, 9, {}, on).index; });
  add("unique", [=](const executor& on) { return unique(values, {}, on).count; });
  add("stddev by segments", [=](const executor& on) { return stddev(values, segments{cuts}, {}, on); });
  add("scan along", [=](const executor& on) { return scan(values, {.axis = 0}, on); });
  add("median along", [=](const executor& on) { return median(values, axis{1}, {}, on); });
  add("norm", [=](const executor& on) { return make_array(dtype::f64, {norm(values, on)}); });
}

void add_recipe_jobs(std::vector<named_job>& jobs, const array& values) {
  const auto add = [&](const std::string& name, const std::string& recipe) {
    jobs.push_back({name + " f32", [=, steps = parse_recipe(recipe)](const executor& on) {
                      return steps.gives_table() ? steps.tabulate(lazy(image_view(values)), on).numbers("stddev")
                                                 : steps(values, on).samples();
                    }});
  };
  add("measure", "threshold 0.05 label measure --intensity @input");
  add("fill-holes", "threshold 0 fill-holes distance");
  add("expand-labels", "threshold 0.2 label filter-objects --not-on-border expand-labels 3 colorize");
  add("laplacian", "laplacian --sigma 1.5,2");
  add("gradient", "gradient --sigma 1 --border edge");
  add("slope", "slope --spacing 0.3,0.2");
  add("hillshade", "hillshade --spacing 0.3 --azimuth 100");
  add("disk", "tophat --size 7 --shape disk median-filter --size 3,5 --shape disk mean-filter --size 9 --shape disk");
  add("stddev-filter", "stddev-filter --size 3,4");
  add("wiener", "wiener --size 3");
  add("entropy-filter", "entropy-filter --size 5");
  add("nl-means", "nl-means --strength 0.1 --patch 3 --search 5");
  add("clahe", "stretch --dtype u8 clahe --tiles 3,2 --limit 2");
  add("lanczos", "resize --scale 0.7,1.3 --interpolation lanczos pad 3,1,0,2 --border reflect");
  add("mode", "threshold 0 resize --scale 0.4 --interpolation mode");
  add("deskew", "negate stack z @input @input deskew --angle 40 --spacing 2,1,1");
  add("volume-warp",
      "negate stack z @input warp --matrix 0.9,0.3,0,-4,-0.25,1.1,0.2,7,0,0,1.3,0.1 resize --scale 2,1,1");
  add("composite", "negate stack c @input composite --colors cyan,orange");
  add("split-objects", "gaussian --sigma 2 threshold otsu split-objects as parts use @input stretch overlay @parts");
  add("relabel", "threshold local --size 5 label filter-objects --min-pixels 3 relabel");
  add("thresholds", "threshold li as a use @input threshold triangle as b use @input threshold huang stack z @a @b");
  add("reslice", "gamma 0.7 stack z @input reslice yz crop 3,0,20,2");
  add("summarize", "summarize --percentiles 10,50");
  add("sort", "high-pass --sigma 2 sort --descending");
  add("watershed", "maxima --prominence 0.3 label as seeds use @input watershed --seeds @seeds");
}

}  // namespace

std::vector<named_job> every_job(std::int64_t height, location where) {
  std::vector<named_job> jobs;
  for (const dtype type : {dtype::u8, dtype::u16, dtype::f32, dtype::f64}) {
    const array pixels = noise(type, {height, width, type == dtype::u16 ? 4 : 3}, where);
    add_array_jobs(jobs, pixels);
    for (const auto& [name, chain] : steps_to_try()) {
      jobs.push_back({name + " " + std::string(to_string(type)), [pixels, steps = chain](const executor& on) {
                        return steps(image_view(pixels, {.alpha = pixels.shape()[2] == 4}), on).samples();
                      }});
    }
  }
  add_recipe_jobs(jobs, noise(dtype::f32, {height, width}, where));
  std::vector<std::int32_t> order(height * width);
  std::iota(order.begin(), order.end(), 0);
  const array keys = copy(order, where);
  std::ranges::rotate(order, order.begin() + width);
  const array turned = copy(order, where);
  jobs.push_back({"invert-permutation i32", [=](const executor& on) { return invert_permutation(turned, on); }});
  jobs.push_back({"gather i32", [=](const executor& on) { return gather(turned, turned, on); }});
  jobs.push_back({"bincount i32", [=](const executor& on) { return bincount(turned, {keys}, on); }});
  jobs.push_back({"scatter i32", [=](const executor& on) { return scatter(keys, turned, on); }});
  jobs.push_back({"sort-by-key i32", [=](const executor& on) { return sort_by_key(turned, keys, {}, on).value; }});
  jobs.push_back({"reduce-by-key i32", [=](const executor& on) { return reduce_by_key(turned, keys, {}, on).value; }});
  jobs.push_back({"runs i32", [=](const executor& on) { return runs(turned, {}, on).value; }});
  jobs.push_back({"search i32", [=](const executor& on) { return search_tree(keys, on).lower_bound(turned, on); }});
  return jobs;
}

}  // namespace tilewave::testing
