// What the sweep draws from. An operation is one entry of `entries`: its name, the values that its parameters take, and
// its call. The value "no" leaves an option out, and "yes" gives a flag.

#include <algorithm>
#include <numeric>

#include "../functors.hpp"
#include "cases.hpp"

namespace tilewave::bench {
namespace {

using settings = std::vector<setting>;

/// `call(on)` returns the result, and `call(on, output)` writes it. The second is timed, so nothing is allocated.
template <class Call>
work writing(const trial& t, i64 read, const Call& call) {
  const array output = call(t.on);
  return {read, bytes_of(output), [=](const executor& on) { call(on, output); }};
}

/// The result is a few numbers.
work reading(const trial& t, std::function<void(const executor&)> run) {
  return {bytes_of(t.samples()), 0, std::move(run)};
}

/// Replacing a file makes some file systems flush it, so each run writes a new one.
work between_files(const trial& t, const pipeline& chain, const std::string& from, const std::string& to, i64 written,
                   const std::string& compression = "") {
  const run_options options{.input = {.axes = t.input.info().axes, .alpha = t.input.info().alpha},
                            .output = {.compression = compression}};
  return {bytes_of(t.samples()), written,
          [=, input = t.saved(from), output = t.folder / ("out." + to)](const executor& on) {
            std::filesystem::remove(output);
            chain.run(input, output, options, on);
          },
          true};
}

work running(const trial& t, const pipeline& chain) {
  const array output = chain(t.input, t.on).samples();
  const std::string format = t.file_format();
  if (!format.empty()) return between_files(t, chain, format, format, bytes_of(output));
  return {bytes_of(t.samples()), bytes_of(output),
          [=, input = t.input](const executor& on) { chain(input, output, on); }};
}

/// A step whose options are not just text.
operation built(const std::string& name, const settings& parameters,
                const std::function<pipeline(const trial&)>& build) {
  return {name, parameters, [=](const trial& t) { return running(t, build(t)); }, true};
}

/// A step whose parameters are its options. "type" and "shape" belong to the data, so "to" stands for a type here.
operation step(const std::string& name, const settings& parameters = {}) {
  return built(name, parameters, [=](const trial& t) {
    const std::vector<parameter_description>& known = find_step(name)->parameters;
    std::string words = name;
    for (const setting& each : parameters) {
      const std::string& value = t[each.name];
      if (value == "no") continue;
      const auto option = std::ranges::find(known, each.name, &parameter_description::name);
      if (option != known.end() && !option->is_positional) words += " --" + each.name;
      if (value != "yes") words += " " + value;
    }
    return parse_recipe(words);
  });
}

/// For a step that need read only what it keeps.
operation keeping_part(operation whole) {
  whole.prepare = [prepare = whole.prepare](const trial& t) {
    work job = prepare(t);
    job.read = job.written;
    return job;
  };
  return whole;
}

i64 length_of(const trial& t, char axis) {
  const std::size_t index = t.input.info().axes.find(axis);
  if (index == std::string::npos) throw invalid_argument(std::string("the shape has no axis ") + axis + ".");
  return t.samples().shape()[static_cast<int>(index)];
}

operation arithmetic(const std::string& name) {
  return built(name, {{"operand", {"3", "0.7", "image", "plane"}}}, [=](const trial& t) {
    const auto with = [&](const operand& second) { return pipeline{}.then({name, {{"operand", second}}}); };
    if (t["operand"] == "image") return with(image(copy(t.samples(), t.where), t.input.info()));
    if (t["operand"] != "plane") return with(parse_scalar(t["operand"]));
    const array plane = t.all.random(dtype::f32, {length_of(t, 'y'), length_of(t, 'x')}).host;
    return with(image(copy(plane, t.where)));
  });
}

/// It runs on blobs, after the steps that are `before` it.
operation of_objects(const std::string& name, const std::string& before, const std::string& recipe) {
  return {
      name, {{"blur", {"1", "6"}}}, [=](const trial& t) {
        const image blobs = parse_recipe("gaussian --sigma " + t["blur"] + " threshold mean " + before)(t.input, t.on);
        const pipeline chain = parse_recipe(recipe);
        const array output = chain(blobs, t.on).samples();
        return work{bytes_of(blobs.samples()), bytes_of(output), [=](const executor& on) { chain(blobs, output, on); }};
      }};
}

pipeline lighting(const trial& t) {
  light_options lights{.ambient = 0.3};
  const i64 side = t.integer("spots-a-side");
  const double apart = 1 / static_cast<double>(side);
  for (i64 i = 0; i < side * side; ++i)
    lights.spots.push_back({(i % side + 0.5) * apart, (i / side + 0.5) * apart, apart, 0.2});
  return pipeline{}.light(lights);
}

pipeline cropping(const trial& t) {
  const i64 parts = t.integer("one-in");
  const i64 width = length_of(t, 'x');
  const i64 height = length_of(t, 'y');
  return pipeline{}.crop({width / 3, height / 3, (width + 1) / parts, (height + 1) / parts});
}

pipeline convolving(const trial& t) {
  shape sides;
  for (const std::string& side : split(t["kernel"], ',')) sides.push_back(parse_scalar(side).as<i64>());
  return pipeline{}.convolve(t.all.random(dtype::f32, sides).host);
}

/// Each link is a recipe with colons for its spaces.
pipeline chaining(const trial& t) {
  std::string words = t["first"] + " " + t["second"] + " " + t["third"];
  std::ranges::replace(words, ':', ' ');
  return parse_recipe(words);
}

std::vector<double> percentiles_in(const trial& t) {
  std::vector<double> all;
  for (const std::string& each : split(t["percentiles"], ',')) {
    if (each != "no") all.push_back(parse_scalar(each).as<double>());
  }
  return all;
}

reduce_options skipping(const trial& t) {
  return {t["skip"] == "nan", t["skip"] == "zero" ? std::optional<scalar>(0) : std::nullopt};
}

/// `call` passes its arguments on to the overloads of one reduction.
template <class Call>
operation reduction(const std::string& name, const Call& call) {
  return {name, {{"axis", {"no", "no", "0", "1", "-1"}}, {"skip", {"no", "no", "nan", "zero"}}}, [=](const trial& t) {
            const array& data = t.samples();
            const reduce_options options = skipping(t);
            if (t["axis"] == "no") return reading(t, [=](const executor& on) { call(data, options, on); });
            const axis along(static_cast<int>(t.integer("axis")));
            return writing(t, bytes_of(data), [=](const executor& on, const auto&... output) {
              return call(data, along, output..., options, on);
            });
          }};
}

work finding_extremes(const trial& t) {
  const array& data = t.samples();
  if (t["axis"] == "no") return reading(t, [=](const executor& on) { minmax(data, {}, on); });
  const axis along(static_cast<int>(t.integer("axis")));
  const std::pair<array, array> found = minmax(data, along, {}, t.on);
  return {bytes_of(data), 2 * bytes_of(found.first),
          [=](const executor& on) { minmax(data, along, found.first, found.second, {}, on); }};
}

work counting(const trial& t) {
  const histogram_options options{t.integer("bins"), t["range"] == "no" ? interval{} : interval{0, t.integer("range")}};
  const array counts(dtype::u64, {options.bins}, t.where);
  return {bytes_of(t.samples()), bytes_of(counts),
          [=, data = t.samples()](const executor& on) { histogram(data, counts, options, on); }};
}

work ranking(const trial& t) {
  return reading(
      t, [data = t.samples(), wanted = percentiles_in(t)](const executor& on) { percentile(data, wanted, {}, on); });
}

work summarising(const trial& t) {
  const stats_options options{.percentiles = percentiles_in(t),
                              .bins = t.integer("bins"),
                              .per_channel = t["per-channel"] == "yes",
                              .input = {.axes = t.input.info().axes, .alpha = t.input.info().alpha}};
  const auto of = [&](const auto& source) {
    return reading(t, [=](const executor& on) { static_cast<void>(pipeline{}.stats(source, options, on)); });
  };
  return t.file_format().empty() ? of(t.input) : of(t.saved(t.file_format()));
}

/// 0 to n - 1 in the input's shape, shuffled or not.
array permutation_for(const trial& t) {
  std::vector<std::int32_t> order(static_cast<std::size_t>(t.samples().size()));
  // A stride near the golden section lands far from all recent places, and is much quicker to make than a shuffle.
  std::size_t stride = t["order"] == "rising" ? 1 : order.size() * 618 / 1000;
  while (std::gcd(stride, order.size()) != 1) ++stride;
  for (std::size_t i = 1; i < order.size(); ++i) {
    const std::size_t next = order[i - 1] + stride;
    order[i] = static_cast<std::int32_t>(next < order.size() ? next : next - order.size());
  }
  const array placed = copy(const_view(order.data(), t.samples().shape()), t.where);
  return cast(placed, parse_dtype(t["indices"]));
}

/// `call(values, indices, on, output...)` makes the result, or writes it.
template <class Call>
operation permuting(const std::string& name, bool reads_values, const Call& call) {
  return {name, {{"order", {"scattered", "rising"}}, {"indices", {"i64", "i32", "u32"}}}, [=](const trial& t) {
            const array indices = permutation_for(t);
            return writing(t, bytes_of(indices) + (reads_values ? bytes_of(t.samples()) : 0),
                           [=, data = t.samples()](const executor& on, const auto&... output) {
                             return call(data, indices, on, output...);
                           });
          }};
}

/// Evenly spread over the values of the input.
array sorted_keys(const trial& t, i64 count) {
  const array rising(dtype::f64, {count}, t.where);
  const auto [low, high] = minmax(t.samples());
  iota(rising, {low, (high.as<double>() - low.as<double>()) / static_cast<double>(count)});
  return cast(rising, t.samples().type());
}

work building_tree(const trial& t) {
  const array keys = sorted_keys(t, t.samples().size());
  return {bytes_of(keys), bytes_of(keys), [=](const executor& on) { static_cast<void>(search_tree(keys, on)); }};
}

/// The input is the queries.
template <class Call>
operation searching(const std::string& name, const Call& call) {
  return {name, {{"keys", {"1000000", "100", "10000", "16000000"}}}, [=](const trial& t) {
            const search_tree tree(sorted_keys(t, t.integer("keys")), t.all.on());
            return writing(t, bytes_of(t.samples()),
                           [=, queries = t.samples()](const executor& on, const auto&... output) {
                             return call(tree, queries, on, output...);
                           });
          }};
}

/// `call(input, on, output...)` makes the result, or writes it.
template <class Call>
operation unary(const std::string& name, const Call& call) {
  return {name, {}, [=](const trial& t) {
            return writing(t, bytes_of(t.samples()),
                           [=, data = t.samples()](const executor& on, const auto&... output) {
                             return call(data, on, output...);
                           });
          }};
}

/// `call(input, output, on)` is given an output like the input. `reads` and `writes` count in arrays of that size.
operation into_like(const std::string& name, int reads, int writes,
                    const std::function<void(const array&, const array&, const executor&)>& call) {
  return {name, {}, [=](const trial& t) -> work {
            const array& data = t.samples();
            const array output(data.type(), data.shape(), t.where);
            return {reads * bytes_of(data), writes * bytes_of(data),
                    [=](const executor& on) { call(data, output, on); }};
          }};
}

/// Offsets that cut the input into segments of about the length that the trial names.
array offsets_for(const trial& t) {
  const i64 count = t.samples().size();
  std::vector<i64> starts;
  for (i64 at = 0; at < count; at += t.integer("segment") * (2 + at % 3) / 3 + 1) starts.push_back(at);
  starts.push_back(count);
  return copy(starts, t.where);
}

/// Integers from 0, as many as the input has values.
array keys_for(const trial& t) {
  const array words = copy(t.all.random(dtype::u32, {t.samples().size()}).host, t.where);
  return calc("p % n", {{"p", words}, {"n", t.integer("keys")}}, {.dtype = dtype::i32}).samples();
}

std::optional<int> axis_in(const trial& t) {
  return t["axis"] == "no" ? std::nullopt : std::optional(static_cast<int>(t.integer("axis")));
}

/// `call(input, offsets, on, output...)` makes the result, or writes it.
template <class Call>
operation segmented(const std::string& name, const Call& call) {
  return {name, {{"segment", {"100", "5", "3000", "1000000"}}}, [=](const trial& t) {
            return writing(t, bytes_of(t.samples()),
                           [=, data = t.samples(), cut = offsets_for(t)](const executor& on, const auto&... output) {
                             return call(data, cut, on, output...);
                           });
          }};
}

/// `call(keys, values, on)` allocates its results. The input is the values.
operation keyed(const std::string& name, const std::function<void(const array&, const array&, const executor&)>& call) {
  return {name, {{"keys", {"1000", "3", "1000000"}}}, [=](const trial& t) -> work {
            const array values(t.samples().reshaped({t.samples().size()}), t.samples().owner());
            const array keys = keys_for(t);
            return {bytes_of(keys) + bytes_of(values), 0, [=](const executor& on) { call(keys, values, on); }};
          }};
}

/// `call(input, on)` allocates its results, which count for nothing.
operation examining(const std::string& name, const std::function<void(const array&, const executor&)>& call) {
  return {name, {}, [=](const trial& t) {
            return reading(t, [=, data = t.samples()](const executor& on) { call(data, on); });
          }};
}

work choosing(const trial& t) {
  return reading(t, [data = t.samples(), k = t.integer("k"), along = axis_in(t)](const executor& on) {
    top_k(data, k, {.axis = along}, on);
  });
}

work converting(const trial& t) {
  const std::vector<std::string> to = split(t["to"], ':');
  return between_files(t, {}, t["from"], to.at(0), bytes_of(t.samples()), to.size() > 1 ? to[1] : "");
}

std::vector<operation> entries() {
  const setting flag_per_channel{"per-channel", {"no", "no", "yes"}};
  const setting lines{"axis", {"no", "no", "x", "y", "z"}};
  const setting border{"border", {"reflect", "edge", "constant"}};
  const settings window{{"size", {"3", "5", "8", "15", "31", "201", "3,3,3", "9,9,9", "1,51"}}, border};
  const setting percentiles{"percentiles", {"no", "1,99", "0.1,99.9"}};
  const std::vector<std::string> links{"invert",
                                       "gray",
                                       "transpose",
                                       "stretch",
                                       "stretch:--percentiles:1,99",
                                       "threshold:otsu",
                                       "cast:f32",
                                       "gaussian:--sigma:2",
                                       "median-filter:--size:3",
                                       "tophat:--size:15",
                                       "resize:--scale:0.5",
                                       "warp:--rotate:17",
                                       "flip:y",
                                       "project"};
  return {
      step("stretch", {percentiles, {"dtype", {"no", "u8", "f32"}}, flag_per_channel}),
      step("gray", {{"keep-channels", {"no", "yes"}}}),
      built("light", {{"spots-a-side", {"2", "1", "32", "200"}}}, lighting),
      step("invert"),
      step("threshold", {{"value", {"otsu", "otsu", "1"}}}),
      step("cast", {{"to", {"f32", "u8", "u16", "i32", "i64", "f16", "f64", "bool"}}, {"rescale", {"no", "yes"}}}),
      arithmetic("add"),
      arithmetic("subtract"),
      arithmetic("multiply"),
      arithmetic("divide"),
      step("negate"),
      built("mask", {},
            [](const trial& t) { return pipeline{}.mask(cast(t.input, dtype::boolean), {.set_nodata = 0}); }),
      step("calc", {{"expression", {"(p-20)/(p+20)", "p%7", "sqrt(abs(p))*exp(-x/900)", "p[0]*2+p[-1]", "p>3"}}}),
      step("project",
           {{"op", {"max", "min", "sum", "mean", "median", "stddev"}}, {"axis", {"z", "z", "t", "c", "y", "x", "s"}}}),
      step("transpose"),
      step("warp", {{"rotate", {"17", "0", "1", "45", "90"}},
                    {"scale", {"1", "0.5", "3"}},
                    {"interpolation", {"linear", "nearest"}},
                    {"border", {"constant", "edge"}}}),
      step("resize", {{"scale", {"0.5", "0.05", "0.7", "1.5"}}}),
      keeping_part(built("crop", {{"one-in", {"2", "3"}}}, cropping)),
      step("flip", {{"axis", {"x", "y", "z"}}}),
      keeping_part(step("pick", {{"axis", {"s", "c", "z", "t"}}, {"indices", {"0", "1,0", "2,1,0"}}})),
      step("gaussian", {{"sigma", {"2", "0.7", "6", "20", "2,2,2"}}, border}),
      step("median-filter", {{"size", {"3", "4", "5", "7", "9", "3,3,3", "1,15"}}, border}),
      step("mean-filter", window),
      step("minimum-filter", window),
      step("maximum-filter", window),
      step("opening", window),
      step("closing", window),
      step("tophat", window),
      step("laplacian", {{"sigma", {"2", "0.7", "6", "2,2,2"}}, border}),
      step("gradient", {{"sigma", {"2", "0.7", "6", "2,2,2"}}, border}),
      built("disk", {{"step", {"erode", "mean-filter", "median-filter"}}, {"size", {"3", "7", "31", "101", "7,7,7"}}},
            [](const trial& t) { return parse_recipe(t["step"] + " --shape disk --size " + t["size"]); }),
      step("variance-filter", window),
      step("entropy-filter", {{"size", {"3", "9", "31", "3,3,3"}}, border}),
      step("nl-means", {{"strength", {"10"}}, {"patch", {"no", "3", "3,3,3"}}, {"search", {"5", "11", "3,5,5"}}}),
      step("clahe", {{"tiles", {"8,8", "1,1", "30,20"}}}),
      step("deskew",
           {{"angle", {"30", "-55"}}, {"spacing", {"2,1,1"}}, {"coverslip", {"no", "yes"}}, {"axis", {"x", "y"}}}),
      built(
          "resize-by",
          {{"scale", {"0.5", "1.7", "3,1,1", "0.4,0.4,0.4"}},
           {"way", {"linear", "nearest", "mode", "cubic", "lanczos"}}},
          [](const trial& t) { return parse_recipe("resize --scale " + t["scale"] + " --interpolation " + t["way"]); }),
      step("reslice", {{"plane", {"xz", "yz"}}}),
      step("pad", {{"margins", {"1,1,1,1", "300,0,7,50"}}, border}),
      step("stack", {{"axis", {"t", "z", "c", "x", "s"}}, {"images", {"@input"}}}),
      of_objects("slope", "", "slope --spacing 30"),
      of_objects("hillshade", "", "hillshade --spacing 30"),
      built("convolve", {{"kernel", {"3,3", "7,7", "15,15", "1,31", "3,3,3"}}}, convolving),
      step("scan",
           {{"op", {"sum", "sum", "min", "max"}}, {"exclusive", {"no", "yes"}}, {"dtype", {"no", "no", "i32"}}, lines}),
      step("sort", {{"descending", {"no", "yes"}}, lines}),
      step("argsort", {{"descending", {"no", "yes"}}, lines}),
      {"top-k", {{"k", {"10", "1", "1000"}}, {"axis", {"no", "no", "-1", "0"}}}, choosing},
      examining("unique", [](auto& data, auto& on) { unique(data, {}, on); }),
      examining("runs", [](auto& data, auto& on) { runs(data, {}, on); }),
      examining("norm", [](auto& data, auto& on) { norm(data, on); }),
      keyed("sort-by-key", [](auto& keys, auto& values, auto& on) { sort_by_key(keys, values, {}, on); }),
      keyed("reduce-by-key", [](auto& keys, auto& values, auto& on) { reduce_by_key(keys, values, {}, on); }),
      keyed("bincount", [](auto& keys, auto& values, auto& on) { bincount(keys, {.weights = values}, on); }),
      keyed("dot", [](auto& keys, auto& values, auto& on) { dot(keys, values, on); }),
      segmented("segment-sum", [](auto& data, auto& cut, auto& on,
                                  const auto&... to) { return sum(data, segments{cut}, to..., {}, on); }),
      segmented("segment-max", [](auto& data, auto& cut, auto& on,
                                  const auto&... to) { return tilewave::max(data, segments{cut}, to..., {}, on); }),
      segmented("segment-sort", [](auto& data, auto& cut, auto& on,
                                   const auto&... to) { return sort(data, to..., {.segments = cut}, on); }),
      segmented("segment-scan", [](auto& data, auto& cut, auto& on,
                                   const auto&... to) { return scan(data, to..., {.segments = cut}, on); }),
      step("offsets"),
      step("select", {{"gt", {"0", "2", "100"}}, {"divisible-by", {"no", "no", "3"}}, {"indices", {"no", "yes"}}}),
      of_objects("label", "", "label"),
      of_objects("fill-holes", "", "fill-holes"),
      of_objects("distance", "", "distance"),
      of_objects("split-objects", "", "split-objects"),
      of_objects("relabel", "label", "relabel"),
      of_objects("expand-labels", "label", "expand-labels 5"),
      of_objects("filter-objects", "label", "filter-objects --min-pixels 30"),
      of_objects("overlay", "label", "overlay @input --outline"),
      of_objects("watershed", "distance",
                 "maxima --size 9 label as seeds use @input negate watershed --seeds @seeds --mask @input"),
      built("chain", {{"first", links}, {"second", links}, {"third", links}}, chaining),
      reduction("sum", [](const auto&... all) { return sum(all...); }),
      reduction("mean", [](const auto&... all) { return mean(all...); }),
      reduction("stddev", [](const auto&... all) { return stddev(all...); }),
      reduction("min", [](const auto&... all) { return tilewave::min(all...); }),
      reduction("max", [](const auto&... all) { return tilewave::max(all...); }),
      reduction("argmin", [](const auto&... all) { return argmin(all...); }),
      reduction("argmax", [](const auto&... all) { return argmax(all...); }),
      {"minmax", {{"axis", {"no", "0", "-1"}}}, finding_extremes},
      {"histogram",
       {{"bins", {"256", "10", "4096", "65536", "131072", "4000000"}}, {"range", {"no", "100"}}},
       counting},
      {"percentile", {{"percentiles", {"1,99", "50", "10,20,30,40,50,60,70,80,90"}}}, ranking},
      {"stats", {percentiles, {"bins", {"0", "256", "131072"}}, flag_per_channel}, summarising, true},
      permuting("gather", true,
                [](auto& values, auto& at, auto& on, const auto&... to) { return gather(values, at, to..., on); }),
      permuting("scatter", true,
                [](auto& values, auto& at, auto& on, const auto&... to) { return scatter(values, at, to..., on); }),
      permuting("invert-permutation", false,
                [](auto&, auto& at, auto& on, const auto&... to) { return invert_permutation(at, to..., on); }),
      {"search-tree", {}, building_tree},
      searching("lower-bound",
                [](auto& tree, auto& keys, auto& on, const auto&... to) { return tree.lower_bound(keys, to..., on); }),
      searching("contains",
                [](auto& tree, auto& keys, auto& on, const auto&... to) { return tree.contains(keys, to..., on); }),
      searching("range-sum", [](auto& tree, auto& keys, auto& on,
                                const auto&... to) { return tree.range_sum(keys, keys, to..., on); }),
      unary("interleave", [](auto& from, auto& on, const auto&... to) { return interleave(from, to..., on); }),
      unary("deinterleave", [](auto& from, auto& on, const auto&... to) { return deinterleave(from, to..., on); }),
      into_like("copy", 1, 1, [](auto& from, auto& to, auto& on) { copy(from, to, on); }),
      into_like("fill", 0, 1, [](auto&, auto& to, auto& on) { fill(to, 1, on); }),
      into_like("iota", 0, 1, [](auto&, auto& to, auto& on) { iota(to, {}, on); }),
      into_like("own-transform", 1, 1, own_transform),
      into_like("own-reduce", 1, 0, own_reduce),
      into_like("own-scan", 1, 1, own_scan),
      into_like("own-select", 1, 1, own_select),
      {"convert",
       {{"from", {"npy", "tif", "png", "jpg", "pgm"}}, {"to", {"npy", "tif", "tif:deflate", "tif:zstd", "png", "jpg"}}},
       converting}};
}

}  // namespace

const std::vector<operation>& sweep_operations() {
  static const std::vector<operation> all = [] {
    std::vector<operation> listed = entries();
    for (const step_description* each : steps()) {
      // A table has the passes of "stats".
      if (each->family == step_family::graph || each->gives_table ||
          std::ranges::count(listed, each->name, &operation::name) > 0)
        continue;
      listed.push_back(built(each->name, {}, [each](const trial&) { return parse_recipe(each->example); }));
    }
    return listed;
  }();
  return all;
}

}  // namespace tilewave::bench
