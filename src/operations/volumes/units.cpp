#include "operations/volumes/units.hpp"

#include <algorithm>
#include <cmath>

#include <tilewave/units.hpp>

#include "core/float_mode.hpp"
#include "core/image.hpp"
#include "io/picture/units.hpp"

namespace tilewave::detail {
namespace {

std::optional<double> length_of_unit(std::string_view unit) {
  return unit == "us-ft" ? std::optional(1200.0 / 3937) : metres_in(unit);
}

/// How many of the image's units one `unit` is.
double factor_between(const checker& check, std::string_view unit, std::string_view own) {
  if (unit == own) return 1;
  const std::optional<double> given = length_of_unit(unit);
  const std::optional<double> wanted = length_of_unit(own);
  if (!given) check.refuse("\"{}\" is not a unit of length. Use nm, um, mm, m or km, or none to count pixels.", unit);
  if (own.empty())
    check.refuse("a length in {} needs the image's spacing, and it has none with a unit. Give it in pixels.", unit);
  if (!wanted)
    check.refuse("the image's spacing is in \"{}\", which cannot be turned into {}. Use that unit.", own, unit);
  return *given / *wanted;
}

}  // namespace

std::vector<double> in_samples(const checker& check, const lengths_with_unit& given, const image_info& image,
                               bool takes_planes_apart) {
  const std::vector<double>& lengths = given.values;
  const bool is_deep = lengths.size() == 3 || (lengths.size() == 1 && !takes_planes_apart && length_of(image, 'z') > 1);
  const pixel_size pixel = pixel_size_of(check, image, volume_layout(image, true), {});
  if (!pixel.note.empty())
    check.refuse("the image has only a print's resolution, which is no spacing. Give the length in pixels.");
  const double factor = factor_between(check, given.unit, pixel.unit);
  std::vector<double> samples{lengths[lengths.size() == 3 ? 1 : 0] * factor / pixel.steps[1],
                              lengths.back() * factor / pixel.steps[2]};
  if (!is_deep) return samples;
  const double depth = image.metadata.spacing.z.value_or(0);
  if (lengths[0] > 0 && !(depth > 0))
    check.refuse("{0}. For each plane apart, give two lengths, as in {1}{2},{1}{2}.", depth_is_unknown, lengths.back(),
                 given.unit);
  samples.insert(samples.begin(), lengths[0] > 0 ? lengths[0] * factor / depth : 0);
  return samples;
}

std::vector<i64> odd_sizes(const std::vector<double>& samples) {
  std::vector<i64> sizes(samples.size());
  // An even number goes up, on whichever side of it rounding has left the quotient.
  std::ranges::transform(samples, sizes.begin(),
                         [](double count) { return 2 * static_cast<i64>(std::min(count / 2 + 1e-6, 0x1p60)) + 1; });
  return sizes;
}

}  // namespace tilewave::detail

namespace tilewave {

std::vector<double> sigma_of(std::string_view lengths, const image_info& image) {
  const detail::default_float_mode mode;
  const detail::checker check("lengths");
  const std::optional<detail::lengths_with_unit> given = detail::parse_lengths(lengths);
  if (!given) check.refuse("expected up to three with one unit, such as 0.5um, not \"{}\".", lengths);
  return in_samples(check, *given, image);
}

std::vector<std::int64_t> window_of(std::string_view lengths, const image_info& image) {
  return detail::odd_sizes(sigma_of(lengths, image));
}

}  // namespace tilewave
