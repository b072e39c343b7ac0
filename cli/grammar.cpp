#include "grammar.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <tilewave/histogram.hpp>

#include "commands.hpp"
#include "files.hpp"
#include "words.hpp"

namespace tilewave::cli {
namespace {

std::int64_t whole_number(std::string_view text, std::int64_t highest, std::int64_t lowest = 1) {
  const scalar value = parse_scalar(text);
  if (!(value >= lowest && value <= highest) || value != std::floor(value.as<double>())) {
    throw invalid_argument(fmt::format("{} is not a whole number from {} to {}.", text, lowest, highest));
  }
  return value.as<std::int64_t>();
}

std::vector<scalar> numbers(std::string_view text) {
  std::vector<scalar> values;
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find(',', first), text.size());
    values.push_back(parse_scalar(text.substr(first, end - first)));
    first = end + 1;
  }
  return values;
}

std::string one_of(const std::vector<std::string>& choices, std::string_view text) {
  std::string choice = lower_case(text);
  if (!contains(choices, choice)) {
    throw invalid_argument(fmt::format("\"{}\" is not one of {}.", text, fmt::join(choices, ", ")));
  }
  return choice;
}

void set_percentiles(request& asked, std::string_view text) {
  asked.stats.percentiles.clear();
  for (const scalar& value : numbers(text)) {
    if (!(value >= 0 && value <= 100)) throw invalid_argument(to_string(value) + " is not from 0 to 100.");
    asked.stats.percentiles.push_back(value.as<double>());
  }
}

void set_bin_range(request& asked, std::string_view text) {
  const std::vector<scalar> ends = numbers(text);
  const auto is_finite = [](const scalar& end) { return std::isfinite(end.as<double>()); };
  if (ends.size() != 2 || !std::all_of(ends.begin(), ends.end(), is_finite) || ends[0] > ends[1]) {
    throw invalid_argument(fmt::format("\"{}\" is not two finite numbers, the lower first, such as 0,255.", text));
  }
  asked.stats.bin_range = {ends[0], ends[1]};
}

void set_palette(request& asked, std::string_view value) {
  asked.input.palette = one_of({"keep", "expand"}, value) == "keep" ? palette_use::keep : palette_use::expand;
}

void set_axes(request& asked, std::string_view text) {
  asked.input.axes = lower_case(text);
  for (const char letter : asked.input.axes) {
    if (std::string_view("tzcyxs").find(letter) == std::string_view::npos ||
        std::ranges::count(asked.input.axes, letter) > 1)
      throw invalid_argument(fmt::format("\"{}\" is not letters of tzcyxs, each once, such as zyx or czyx.", text));
  }
}

std::vector<std::string> output_formats() {
  std::vector<std::string> all = image_extensions();
  for (const format_description& format : formats()) {
    if (format_named(format.extensions.front()) != &format) all.push_back(format.name);
  }
  all.insert(all.end(), table_formats().begin(), table_formats().end());
  return all;
}

void set_format(request& asked, std::string_view text) {
  asked.output.format = one_of(output_formats(), text.substr(text.starts_with('.') ? 1 : 0));
}

std::vector<std::string> compressions() {
  std::vector<std::string> all;
  for (const format_description& format : formats()) {
    for (const std::string& name : format.compressions) {
      if (!contains(all, name)) all.push_back(name);
    }
  }
  return all;
}

/// Such as "png, jpg".
template <class Test>
std::string formats_that(const Test& test) {
  std::vector<std::string> names;
  for (const format_description& format : formats()) {
    if (test(format)) names.push_back(format.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

void set_chunks(request& asked, std::string_view text) {
  asked.output.chunks.clear();
  for (const scalar& length : numbers(text)) asked.output.chunks.push_back(whole_number(to_string(length), 1 << 30));
}

void set_compression(request& asked, std::string_view text) { asked.output.compression = one_of(compressions(), text); }

}  // namespace

const std::vector<subcommand>& subcommands() {
  static const std::vector<subcommand> all{
      {"run",
       {"INPUT", "OUTPUT"},
       true,
       "Apply steps to an image or a folder of images. With no step, convert.",
       "The content decides the input's format, and the extension the output's. \"-\" is standard input or output; "
       "output there has the input's format unless --format names another. With a folder as INPUT, each image in it "
       "goes to the folder OUTPUT under its own name, and a table as OUTPUT gathers the rows of all. A Zarr is one "
       "image. With {z}, {t} or {c} in its name, or {z:04}, OUTPUT is a file for each position.",
       {"tilewave run scan.pgm clear.png stretch", "tilewave run photos/ clear/ --format jpg stretch"},
       run_command},
      {"stats",
       {"INPUT"},
       true,
       "Measure an image, or the result of steps, without storing it.",
       "NaN and nodata are skipped, and sums are exact. An option after a step belongs to the step if it has one of "
       "that name, so put --percentiles before the steps.",
       {"tilewave stats cells.tif --json --percentiles 1,50,99"},
       stats_command},
      {"info",
       {"INPUT"},
       false,
       "Show an image's format, shape, axes and type.",
       "Only the header is read. The axes are t time, z depth or page, c channel plane, y, x, and s interleaved "
       "sample.",
       {"tilewave info cells.tif"},
       info_command},
      {"devices",
       {},
       false,
       "List the CPU and the GPUs.",
       "Where no GPU can be used, it says why.",
       {"tilewave devices --json"},
       devices_command},
      {"completion",
       {"SHELL"},
       false,
       "Print a script that completes steps and options in bash or zsh.",
       "Put the example into the shell's start-up file. In zsh it must come after compinit.",
       {"source <(tilewave completion bash)"},
       completion_command},
  };
  return all;
}

const std::vector<command_option>& command_options() {
  using text = std::string_view;
  static const std::vector<command_option> all{
      {{"device", "DEVICE",
        "auto, cpu, gpu (all of them) or a list such as gpu:0,1. Default: TILEWAVE_DEVICE, or else auto, which runs "
        "where it will finish first."},
       {},
       [](request& asked, text value) { asked.execution.device = value; }},
      {{"memory", "SIZE",
        "Working memory on the host and on each GPU, such as 1M or 8G. Default: TILEWAVE_MEMORY, or else a quarter of "
        "RAM and 80% of free GPU memory."},
       {},
       [](request& asked, text value) { asked.execution.memory = parse_size(value); }},
      {{"threads", "N", "CPU threads. Default: TILEWAVE_THREADS, or else one a core."},
       {},
       [](request& asked, text value) { asked.execution.threads = static_cast<int>(whole_number(value, 4096)); }},
      {{"quiet", "", "No progress bar and no notes."}, {}, [](request& asked, text) { asked.quiet = true; }},
      {{"axes", "LETTERS", "What the input's axes are, in any order, such as zyx or czyx."},
       {"run", "stats", "info"},
       set_axes},
      {{"series", "N", "Which of the input's images to read, from 0. \"tilewave info\" lists them."},
       {"run", "stats", "info"},
       [](request& asked, text value) { asked.input.series = whole_number(value, 1 << 24, 0); }},
      {{"level", "N", "Which of the input's resolutions to read. Default: 0, the full one."},
       {"run", "stats", "info"},
       [](request& asked, text value) { asked.input.level = whole_number(value, 64, 0); }},
      {{"sequence", "z|t|c",
        "INPUT is a folder or a quoted pattern of numbered files, which are one image along this axis."},
       {"run", "stats", "info"},
       [](request& asked, text value) { asked.input.sequence = one_of({"z", "t", "c"}, value)[0]; }},
      {{"alpha", "", "Treat the input's last sample as alpha."},
       {"run", "stats", "info"},
       [](request& asked, text) { asked.input.alpha = true; }},
      {{"no-alpha", "", "Treat the input's alpha as one more band."},
       {"run", "stats", "info"},
       [](request& asked, text) { asked.input.alpha = false; }},
      {{"palette", "keep|expand",
        "Whether a colour map stays beside the input's samples or turns them into RGB. Default: keep for ImageJ, "
        "GeoTIFF and 16 bits."},
       {"run", "stats", "info"},
       set_palette},
      {{"classes", "", "Treat the input's values as classes or labels, which are never mixed."},
       {"run", "stats", "info"},
       [](request& asked, text) { asked.input.classes = true; }},
      {{"nodata", "V", "The value that marks a missing sample. Default: the one in a GeoTIFF's tag."},
       {"run", "stats"},
       [](request& asked, text value) { asked.input.nodata = parse_scalar(value); }},
      {{"explain", "", "Print the passes, chunks and devices, and run nothing."},
       {"run", "stats"},
       [](request& asked, text) { asked.explain = true; }},
      {{"time", "", "Print each pass's device, time and GB/s to standard error."},
       {"run", "stats"},
       [](request& asked, text) { asked.time = true; }},
      {{"with", "NAME=FILE",
        "Let @NAME stand for another file. In FILE, {name} is the input's name without its extension.", true},
       {"run", "stats"}},
      {{"recipe", "FILE",
        "Take steps and options from a text file, or with - from standard input. They stand where this option does.",
        true},
       {"run", "stats"},
       nullptr,
       false},
      {{"format", "EXT", fmt::format("OUTPUT's format: {}.", fmt::join(output_formats(), ", "))}, {"run"}, set_format},
      {{"quality", "Q",
        fmt::format("From 1 to 100, for each output in the format {}.",
                    formats_that([](const format_description& format) { return format.takes_quality; }))},
       {"run", "stats"},
       [](request& asked, text value) { asked.output.quality = static_cast<int>(whole_number(value, 100)); }},
      {{"compression", "NAME",
        fmt::format("One of {}, for each output in the format {}.", fmt::join(compressions(), ", "),
                    formats_that([](const format_description& format) { return !format.compressions.empty(); }))},
       {"run", "stats"},
       set_compression},
      {{"pyramid", "", "Write a TIFF in tiles, with levels of half the size each. COG and OME-Zarr always have them."},
       {"run", "stats"},
       [](request& asked, text) { asked.output.pyramid = true; }},
      {{"chunks", "N,...", "The lengths of a Zarr's chunks, along its last axes. Default: 512,512."},
       {"run", "stats"},
       set_chunks},
      {{"zarr-version", "2|3", "Default: 3. An OME-Zarr then has the version 0.5, and otherwise 0.4."},
       {"run", "stats"},
       [](request& asked, text value) { asked.output.zarr_version = static_cast<int>(whole_number(value, 3, 2)); }},
      {{"keep-location", "",
        "Keep a photograph's GPS position. Otherwise only an output that replaces its input does."},
       {"run", "stats"},
       [](request& asked, text) { asked.output.keep_location = true; }},
      {{"overwrite", "",
        "Allow each output to replace a file and its sidecars. OUTPUT may be INPUT, unless that holds images that are "
        "not read."},
       {"run", "stats"},
       [](request& asked, text) { asked.output.overwrite = true; },
       false},
      {{"percentiles", "P,...", "Exact percentiles, each from 0 to 100."}, {"stats"}, set_percentiles},
      {{"bins", "N", fmt::format("A histogram of N equal bins, at most {}.", max_bins)},
       {"stats"},
       [](request& asked, text value) { asked.stats.bins = whole_number(value, max_bins); }},
      {{"bin-range", "LO,HI", "The range of the bins. Default: the finite minimum and maximum."},
       {"stats"},
       set_bin_range},
      {{"json", "", "Print JSON."}, {"stats", "info", "devices"}, [](request& asked, text) { asked.json = true; }},
  };
  return all;
}

bool command_option::applies_to(const subcommand& command) const {
  return commands.empty() || contains(commands, command.name);
}

std::string synopsis(const subcommand& command) {
  std::string line = "tilewave " + command.name;
  for (const std::string& operand : command.operands) line += " " + operand;
  return command.takes_steps ? line + " [STEP [ARGUMENTS]]..." : line;
}

}  // namespace tilewave::cli
