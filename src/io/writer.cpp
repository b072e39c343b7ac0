#include "io/writer.hpp"
#include "core/image.hpp"
#include "formula/number.hpp"

#include <fmt/ranges.h>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/picture/exif.hpp"
#include "io/picture/xmp.hpp"

namespace tilewave::detail {
namespace {

/// In lower case, and without its dot.
std::string word_for_format(const std::filesystem::path& path, const write_options& options) {
  const std::filesystem::path name = lower_case((path.has_filename() ? path : path.parent_path()).filename().native());
  std::string word = options.format.empty() ? name.extension().string() : lower_case(options.format);
  if (word.starts_with('.')) word.erase(0, 1);
  return word == "zarr" && name.stem().extension() == ".ome" ? "ome.zarr" : word;
}

const file_format& choose_format(const std::filesystem::path& path, const write_options& options) {
  if (const format_description* const named = output_format(path, options))
    return file_formats()[to_size(named - formats().data())];
  const std::string word = word_for_format(path, options);
  if (std::ranges::count(table_formats(), word) > 0) {
    fail("cannot write {}: it holds a table, and is given an image. Add a step that gives a table, such as summarize.",
         output_name(path));
  }
  std::vector<std::string> choices;
  for (const format_description& format : formats()) {
    const bool is_variant = format_named(format.extensions.front()) != &format;
    std::ranges::copy(is_variant ? std::vector{format.name} : format.extensions, std::back_inserter(choices));
  }
  const std::string list = fmt::format("{}", fmt::join(choices, ", "));
  if (word.empty()) fail("cannot write {}: it has no extension. Add --format with one of {}.", output_name(path), list);
  fail("cannot write {}: the format \"{}\" is unknown. Use one of {}.", output_name(path), word, list);
}

void check_options(const std::string& name, const format_description& format, const write_options& options) {
  const auto require = [&](std::string_view option, bool (*takes_it)(const format_description&)) {
    if (takes_it(format)) return;
    fail("cannot write {}: {} applies only to {}. Leave it out, or write a .{}.", name, option, format_titles(takes_it),
         std::ranges::find_if(formats(), takes_it)->extensions.front());
  };
  if (options.quality) require("quality", [](const format_description& each) { return each.takes_quality; });
  if (options.quality && (*options.quality < 1 || *options.quality > 100)) {
    fail("cannot write {}: quality must be from 1 to 100, not {}.", name, *options.quality);
  }
  if (!options.compression.empty())
    require("compression", [](const format_description& each) { return !each.compressions.empty(); });
  if (options.pyramid) require("--pyramid", [](const format_description& each) { return each.takes_pyramid; });
  if (!options.chunks.empty() || options.zarr_version)
    require(options.zarr_version ? "--zarr-version" : "--chunks",
            [](const format_description& each) { return each.is_store; });
}

/// A caller may have set these to anything, so what they hold is checked here too.
void clean_camera_data(metadata& known, bool keeps_location) {
  if (!known.exif.empty() && parse_exif(std::as_bytes(std::span(known.exif))).is_damaged)
    refuse("the image's EXIF data is damaged. Take it out of the metadata.");
  known.exif = cleaned_exif(known.exif, keeps_location);
  std::optional<std::string> packet = cleaned_xmp(known.xmp, keeps_location);
  if (!packet) refuse("the image's XMP data is not XML of up to 4 MiB. Take it out of the metadata.");
  known.xmp = std::move(*packet);
}

/// No format has bf16, and f32 holds all of its values.
pixel_conversion as_f32(image_info image) {
  image.type = dtype::f32;
  return {image, [samples = length_of(image, 's')](const std::byte* pixels, i64 count, std::byte* into) {
            for (i64 i = 0; i < count * samples; ++i)
              reinterpret_cast<float*>(into)[i] = to_float(reinterpret_cast<const bfloat*>(pixels)[i]);
          }};
}

/// An output that has passed every check.
struct checked_output {
  checked_output(const std::filesystem::path& path, const image_info& image, const write_options& options)
      : request{.image = image, .format = word_for_format(path, options), .options = options, .path = path},
        format(&choose_format(path, options)) {
    if (const std::vector<std::string>& own = format->description.extensions;
        format->has_signature != nullptr && std::ranges::count(own, request.format) == 0)
      request.format = own.front();
    const std::string name = output_name(path);
    check_options(name, format->description, options);
    naming_file("write", name, [&] {
      target = (format->description.is_store ? find_store_destination : find_destination)(path, options.overwrite);
      request.is_stream = target.is_stream;
      clean_camera_data(request.image.metadata, options.keep_location);
      if (image.type == dtype::bf16) add(as_f32(request.image));
      if (const auto own = format->convert != nullptr ? format->convert(request) : std::nullopt) add(*own);
      plan = format->plan(request);
      for (const auto& [before, conversion] : conversions) plan = plan_before(conversion, before, std::move(plan));
    });
  }

  void add(const pixel_conversion& conversion) {
    conversions.emplace(conversions.begin(), std::exchange(request.image, conversion.result), conversion);
  }

  output_request request;
  const file_format* format;
  destination target;
  output_plan plan;
  std::vector<std::pair<image_info, pixel_conversion>> conversions;  ///< The last first, each with what it takes.
};

}  // namespace

const format_description* output_format(const std::filesystem::path& path, const write_options& options) {
  return format_named(word_for_format(path, options));
}

output_plan plan_output(const std::filesystem::path& path, const image_info& image, const write_options& options) {
  return checked_output(path, image, options).plan;
}

file_writer::file_writer(const std::filesystem::path& path, const image_info& image, const write_options& options,
                         const io_limits& limits)
    : pending_file(path), missing_(image.shape.count()) {
  const checked_output output(path, image, options);
  naming_file("write", name_, [&] {
    encoder_ = output.format->description.is_store
                   ? output.format->write_store(output.request, start<output_store>(output.target, limits))
                   : output.format->write(output.request, start<output_file>(output.target, limits));
    for (const auto& [before, conversion] : output.conversions)
      encoder_ = converting(conversion, before, std::move(encoder_));
  });
}

file_writer::~file_writer() = default;

void file_writer::write(const box& region, const std::byte* samples) {
  if (region.count() > 0) naming_file("write", name_, [&] { encoder_->write(region, samples); });
  missing_ -= region.count();
}

void file_writer::finish() {
  if (!encoder_) return;
  naming_file("write", name_, [&] {
    if (missing_ != 0) refuse("{} of its samples were not written.", missing_.load());
    encoder_->finish();
    output().finish();
  });
  encoder_.reset();
}

}  // namespace tilewave::detail
