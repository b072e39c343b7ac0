#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>

#include "commands.hpp"
#include "folder.hpp"
#include "layout.hpp"
#include "outputs.hpp"
#include "words.hpp"

namespace tilewave::cli {
namespace {

constexpr int sketch_bins = 16;

json::members stats_members(const summary& whole, const stats_options& options) {
  json::members all{{"count", json::number(whole.count)},   {"skipped", json::number(whole.skipped)},
                    {"min", json::number(whole.min)},       {"max", json::number(whole.max)},
                    {"argmin", json::number(whole.argmin)}, {"argmax", json::number(whole.argmax)},
                    {"sum", json::number(whole.sum)},       {"mean", json::number(whole.mean)},
                    {"stddev", json::number(whole.stddev)}};
  if (!options.percentiles.empty()) all.emplace_back("percentiles", json::numbers(whole.percentiles));
  if (options.bins > 0) all.emplace_back("histogram", json::numbers(whole.histogram));
  return all;
}

/// The figures of the whole, and of each channel unless there are too many to list.
json::members stats_members(const statistics& result, const stats_options& options) {
  json::members all = stats_members(result.whole, options);
  std::int64_t count = 1;
  for (int axis = 0; const char name : result.image.axes) {
    if (name == 'c' || name == 's') count *= result.image.shape[axis];
    ++axis;
  }
  if (count != 1 && result.channels.empty()) return all;
  all.emplace_back("channels",
                   json::row(count == 1 ? std::vector{result.whole} : result.channels,
                             [&](const summary& part) { return json::object(stats_members(part, options)); }));
  return all;
}

/// An integer in full, a float to seven digits, and a dash for what is undefined.
std::string cell(const std::optional<scalar>& value) {
  if (!value) return "-";
  return value->is_integer() ? to_string(*value) : fmt::format("{:.7g}", value->as<double>());
}

bool locale_is_utf8() {
  for (const char* const variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return lower_case(value).find(".utf") != std::string::npos;
  }
  return false;
}

/// A character a bin, between bars. Only an empty bin is blank.
std::string sketch(const std::vector<std::uint64_t>& counts) {
  static constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static constexpr std::array letters{" ", ".", ":", "-", "=", "+", "*", "#", "@"};
  const auto& levels = locale_is_utf8() ? blocks : letters;
  std::uint64_t highest = 1;
  for (const std::uint64_t count : counts) highest = std::max(highest, count);
  std::string text = "|";
  for (const std::uint64_t count : counts) text += levels[(count * (levels.size() - 1) + highest - 1) / highest];
  return text + '|';
}

std::string name_of(const summary& part) { return part.name.empty() ? "all" : part.name; }

std::string summary_table(const std::vector<const summary*>& parts, const stats_options& asked, const interval& range) {
  const bool any_skipped = parts.back()->skipped > 0;
  const bool with_sketch = asked.bins == 0 && range;
  table_row heading{"channel", "count", "min", "max", "mean", "stddev", "sum"};
  if (any_skipped) heading.insert(heading.begin() + 2, "skipped");
  for (const double percentile : asked.percentiles) heading.push_back(fmt::format("p{}", percentile));
  const std::string alignment = 'l' + std::string(heading.size() - 1, 'r') + 'l';
  if (with_sketch) heading.push_back(fmt::format("histogram, {} to {}", cell(range.low()), cell(range.high())));

  std::vector<table_row> rows{heading};
  for (const summary* part : parts) {
    table_row row{name_of(*part),   cell(part->count),  cell(part->min), cell(part->max),
                  cell(part->mean), cell(part->stddev), cell(part->sum)};
    if (any_skipped) row.insert(row.begin() + 2, cell(part->skipped));
    for (const std::optional<double>& value : part->percentiles) row.push_back(cell(value));
    if (with_sketch) row.push_back(sketch(part->histogram));
    rows.push_back(std::move(row));
  }
  return table(std::move(rows), alignment);
}

std::string histogram_table(const std::vector<const summary*>& parts, const interval& range) {
  const std::size_t bins = parts.back()->histogram.size();
  const auto edge = [&](std::size_t bin) {
    const double share = static_cast<double>(bin) / static_cast<double>(bins);
    return cell(std::lerp(range.low().as<double>(), range.high().as<double>(), share));
  };
  std::vector<table_row> rows{{"from", "to"}};
  for (const summary* part : parts) rows[0].push_back(name_of(*part));
  for (std::size_t bin = 0; bin < bins; ++bin) {
    rows.push_back({edge(bin), edge(bin + 1)});
    for (const summary* part : parts) rows.back().push_back(cell(part->histogram[bin]));
  }
  return table(std::move(rows), "r");
}

std::string stats_text(const path& file, const statistics& result, const stats_options& asked) {
  std::vector<const summary*> parts;
  parts.reserve(result.channels.size() + 1);
  for (const summary& channel : result.channels) parts.push_back(&channel);
  parts.push_back(&result.whole);

  const image_info& image = result.image;
  std::string text = fmt::format("{}: {} ({}), {}\n", escaped(file.string()), to_string(image.shape), image.axes,
                                 to_string(image.type));
  text += summary_table(parts, asked, result.bin_range);
  if (asked.bins > 0 && result.bin_range) text += '\n' + histogram_table(parts, result.bin_range);
  return text;
}

}  // namespace

void stats_command(const request& asked, console& user) {
  check_outputs(asked);
  stats_options options = asked.stats;
  options.input = asked.input;
  options.output = asked.output;
  options.dry_run = asked.explain;
  options.per_channel = true;
  if (!asked.json && options.bins == 0) options.bins = sketch_bins;

  const executor on = user.make_executor(asked);
  print_descriptions(asked, on, user, [&](const path& file, const executor& own) -> description {
    const statistics result = asked.steps.stats(file, options, own);
    if (asked.explain) return {};
    if (asked.json) return {.members = stats_members(result, options)};
    return {.text = stats_text(file, result, asked.stats)};
  });
}

}  // namespace tilewave::cli
