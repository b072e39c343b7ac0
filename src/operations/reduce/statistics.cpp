#include "operations/reduce/statistics.hpp"

#include <array>
#include <cmath>

#include <tilewave/pipeline.hpp>

#include "core/meaning.hpp"
#include "engine/spool.hpp"
#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/masked.hpp"
#include "graph/program.hpp"
#include "graph/sources.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/percentile.hpp"

namespace tilewave::detail {
namespace {

std::optional<double> unless_nan(double value) { return std::isnan(value) ? std::nullopt : std::optional(value); }

std::string band_name(const image_info& image, i64 sample) {
  const std::vector<std::string>& names = image.metadata.band_names;
  if (!names.empty() && !names[static_cast<std::size_t>(sample)].empty())
    return names[static_cast<std::size_t>(sample)];
  const i64 colours = length_of(image, 's') - (image.alpha ? 1 : 0);
  if (sample == colours) return "alpha";
  if (const std::optional<std::array<i64, 3>> rgb = colour_positions(image); rgb && colours == 3)
    return std::array{"red", "green", "blue"}.at(
        static_cast<std::size_t>(std::ranges::find(*rgb, sample) - rgb->begin()));
  return colours == 1 ? "gray" : fmt::format("s{}", sample);
}

/// Everything that one tally gives.
summary summary_of(const tally_set& tallies, i64 index) {
  summary result;
  result.skipped = static_cast<i64>(tallies.tallies()[index].skipped);
  result.count = tallies.length - result.skipped;
  if (const scalar sum = tallies.sum(index); !std::isnan(sum.as<double>())) result.sum = sum;
  if (result.count == 0) return result;
  result.min = tallies.extreme(index, statistic::min);
  result.max = tallies.extreme(index, statistic::max);
  result.argmin = tallies.result<i64>(index, statistic::argmin);
  result.argmax = tallies.result<i64>(index, statistic::argmax);
  result.mean = unless_nan(tallies.result<double>(index, statistic::mean));
  if (has_exact_moments(tallies.type)) result.stddev = tallies.result<double>(index, statistic::stddev);
  return result;
}

/// The second pass of `stddev`, for types that need one.
void add_deviations(context& call, const image_node& input, const tally_set& first_pass,
                    const std::vector<summary*>& rows) {
  tally_request request = channel_request(input.info, "deviations", first_pass.count > 1, skip::nan);
  request.sums = gathering::deviations;
  request.centres = first_pass.find_centres(call);
  const tally_set deviations = gather_tallies(call, input.samples, request).on_host(call);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i]->mean) rows[i]->stddev = unless_nan(deviations.result<double>(static_cast<i64>(i), statistic::stddev));
  }
}

void add_distribution(context& call, const node_ptr& values, const value_filter& filter, const stats_options& options,
                      const interval& range, summary& row) {
  if (!options.percentiles.empty()) {
    for (const double found : percentiles_of(call, values, filter, options.percentiles))
      row.percentiles.push_back(unless_nan(found));
  }
  if (options.bins == 0) return;
  const temporary counts = call.on_host(count_bins(call, values, filter, options.bins, range));
  row.histogram.assign(reinterpret_cast<const u64*>(counts.bytes()),
                       reinterpret_cast<const u64*>(counts.bytes()) + options.bins);
}

interval bin_range_of(context& call, const image_node& input, const summary& all, const interval& given) {
  // An infinity takes one more pass, for the finite extremes, and bins of one integer each need no table.
  if (!given && (is_float(input.info.type) || !counts_by_value(call, *input.samples))) call.depend_on_values();
  if (given || !all.min || !all.max) return histogram_range(given);
  if (std::isfinite(all.min->as<double>()) && std::isfinite(all.max->as<double>()))
    return histogram_range({*all.min, *all.max});
  return histogram_range(finite_range(call, input.samples, input.info.nodata));
}

void check_statistics_options(const stats_options& options) {
  const checker check("stats");
  check_percentiles(check, options.percentiles);
  if (options.bins == 0 && options.bin_range) check.refuse("a range for the bins needs their number too.");
  if (options.bins != 0) check_bins(check, options.bins, options.bin_range);
}

}  // namespace

std::string channel_name(const image_info& image, i64 number) {
  const i64 plane = number / length_of(image, 's');
  const i64 sample = number % length_of(image, 's');
  if (length_of(image, 'c') == 1) return band_name(image, sample);
  const std::vector<channel>& channels = image.metadata.channels;
  std::string name = channels.empty() ? "" : channels[static_cast<std::size_t>(plane)].name;
  if (name.empty()) name = fmt::format("c{}", plane);
  return length_of(image, 's') == 1 ? name : name + ' ' + band_name(image, sample);
}

vertex_ptr as_measured(const vertex_ptr& image) {
  const image_info& info = image->image();
  if (is_calibrated(info) && info.metadata.calibrations[0].is_imagej)
    return calibrate(lazy(image), {dtype::f64}).vertex();
  return has_mask(*image) ? widened_for_mask(image) : image;
}

statistics summarise(context& call, image_node input, const stats_options& options) {
  const image_info& image = input.info;
  if (is_calibrated(image))
    call.note("the figures are of stored values, as GDAL's are. Add \"calibrate\" to apply the scale and offset.");
  const i64 samples = length_of(image, 's');
  const i64 channels = channels_in(image);
  const bool apart =
      options.per_channel && channels > 1 && channels <= std::min(most_channel_rows, call.host_budget() / (4 * kib));
  if (options.per_channel && channels > 1 && !apart)
    call.note(fmt::format("{} channels are too many to list apart.", channels));
  const bool has_distribution = options.bins != 0 || !options.percentiles.empty();
  if (has_distribution || !has_exact_moments(image.type)) input.samples = for_rereading(call, input.samples);

  tally_request request = channel_request(image, "stats", apart, skip::nan);
  request.sums = has_exact_moments(image.type) ? gathering::moments : gathering::sum;
  request.argmin = request.argmax = request.flat_positions = true;
  const tally_set tallies = gather_tallies(call, input.samples, request).on_host(call);

  statistics result{.image = image, .whole = {}, .channels = {}, .bin_range = {}};
  for (i64 i = 0; apart && i < channels; ++i) {
    // A position so far is that of the pixel's first sample.
    for (u64* position : {&tallies.tallies()[i].inverted_argmin, &tallies.tallies()[i].inverted_argmax}) {
      if (*position != 0) *position -= static_cast<u64>(i % samples);
    }
    result.channels.push_back(summary_of(tallies, i));
    result.channels.back().name = channel_name(image, i);
  }
  const tally_set all = tallies.merged(call);
  result.whole = summary_of(all, 0);

  if (!has_exact_moments(image.type)) {
    add_deviations(call, input, all, {&result.whole});
    std::vector<summary*> rows;
    for (summary& row : result.channels) rows.push_back(&row);
    if (apart) add_deviations(call, input, tallies, rows);
  }
  if (!has_distribution) return result;
  if (options.bins != 0) result.bin_range = bin_range_of(call, input, result.whole, options.bin_range);
  add_distribution(call, input.samples, request.filter, options, result.bin_range, result.whole);
  if (!apart) return result;
  for (auto row = result.channels.begin(); const node_ptr& values : channels_of(call, input))
    add_distribution(call, values, request.filter, options, result.bin_range, *row++);
  return result;
}

namespace {

/// A flat index of `image` as one of the same samples in the order of `given`.
i64 index_as_given(i64 index, const image_info& image, const image_info& given) {
  const shape strides = dense_strides(given.shape, 1);
  i64 moved = 0;
  for (int axis = image.shape.rank() - 1; axis >= 0; index /= image.shape[axis--])
    moved += index % image.shape[axis] * strides[axis_of(given, image.axes[static_cast<std::size_t>(axis)])];
  return moved;
}

statistics as_given(statistics found, const image_info& given) {
  const auto move_positions = [&](summary& row) {
    for (std::optional<i64>* index : {&row.argmin, &row.argmax}) {
      if (*index) *index = index_as_given(**index, found.image, given);
    }
  };
  move_positions(found.whole);
  std::ranges::for_each(found.channels, move_positions);
  found.image = given;
  return found;
}

statistics stats_of(context& call, const program& steps, const program_run& run, const stats_options& options) {
  check_statistics_options(options);
  if (steps.gives_table()) checker("stats").refuse("it takes an image, and the steps give a table. Run them instead.");
  program_graph made = steps.build(call, run);
  statistics found;
  compute_for(call, as_measured(made.result), std::move(made.saves), [&](const lowered& result) {
    found = as_given(summarise(call, {std::get<node_ptr>(result.made), result.source->image()}, options),
                     detail::as_given(*result.source));
  });
  if (has_mask(*made.result)) found.image = detail::as_given(*made.result);
  return found;
}

}  // namespace
}  // namespace tilewave::detail

namespace tilewave {

using namespace detail;

statistics pipeline::stats(const std::filesystem::path& input, const stats_options& options, const executor& on) const {
  context call(on, options.dry_run);
  return stats_of(call, held(), {file_vertex(call, input, options.input), input, options.output}, options);
}

statistics pipeline::stats(const image_view& input, const stats_options& options, const executor& on) const {
  context call(on, options.dry_run);
  const image_view described(input.samples(), overridden(input.info(), options.input));
  return stats_of(call, held(), {.input = memory_vertex(described), .saving = options.output}, options);
}

statistics pipeline::stats(const lazy& input, const stats_options& options, const executor& on) const {
  context call(on, options.dry_run);
  return stats_of(call, held(), {.input = input.described(options.input).vertex(), .saving = options.output}, options);
}

}  // namespace tilewave
