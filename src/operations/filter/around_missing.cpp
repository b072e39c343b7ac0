#include "operations/filter/around_missing.hpp"

#include <cmath>

#include <tilewave/arithmetic.hpp>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "operations/arithmetic/combine.hpp"

namespace tilewave::detail {
namespace {

bool is_marked_by_number(const image_info& image) {
  const std::optional<scalar> marker = marker_of(image);
  return marker && !std::isnan(marker->as<double>());
}

lazy in_reals(const std::string& name, const lazy& input, const plain_filter& filter) {
  const dtype type = info_of(input).type;
  return filter(as_reals(name, without_alpha(input), is_float(type) ? type : real_type_for(type)));
}

lazy stored_again(const std::string& name, const lazy& input, const lazy& computed) {
  const image_info result = stored_like(info_of(input), info_of(computed));
  if (is_float(result.type)) return relabelled(computed, result);
  return with_point_step(computed, {.name = name, .held = precision_for(result.type)}, result);
}

/// Whether an average of valid samples, and of a border's zeros, could be taken for nodata.
bool may_average_to_nodata(const image_info& image, filter_border border) {
  if (!is_marked_by_number(image)) return false;
  const scalar marker = marker_of(image).value_or(0);
  const bool is_extreme = marker == extreme_of(image.type, false) || marker == extreme_of(image.type, true);
  return is_float(image.type) || !is_extreme || (marker == 0 && border == filter_border::constant);
}

/// The filter of the valid samples, over the share of its weights that they have.
lazy mean_of_valid(const std::string& name, const lazy& input, const plain_filter& filter) {
  const lazy gapped = with_gaps(input);
  const lazy reals = as_reals(name, gapped, dtype::f64);
  const image_info plain = without_nodata(info_of(reals));
  const lazy sums = filter(with_point_step(reals, keeping_step(name, dtype::f64, 0), plain));
  const lazy lost = filter(with_point_step(reals, marking_step(name, dtype::f64, 0, 1), plain));
  const auto formula = [&](point_op op) {
    return point_step{.name = name, .op = op, .held = precision::f64, .value = 1};
  };
  const lazy shares = with_point_step(lost, formula(point_op::subtract_from), info_of(lost));
  const lazy means = with_point_step(sums, shares, formula(point_op::divide), info_of(sums));
  image_info result = stored_like(info_of(gapped), info_of(means));
  result.alpha = info_of(input).alpha;
  return with_samples_of(name, gapped, means, std::move(result));
}

}  // namespace

image_info stored_like(const image_info& input, image_info computed) {
  computed.type = input.type;
  computed.white = input.white;
  computed.alpha = input.alpha;
  computed.nodata = input.nodata;
  return with_nan_for_missing(std::move(computed));
}

lazy as_reals(const std::string& name, const lazy& input, dtype type) {
  point_step step = keeping_step(name, type);
  step.held = std::max(precision_for(info_of(input).type), precision_for(type));
  return with_point_step(input, std::move(step), with_nan_for_missing(with_type(info_of(input), type)));
}

lazy with_gaps(const lazy& input) {
  image_info meaning = info_of(input);
  meaning.alpha = false;
  if (!marker_of(meaning)) meaning.nodata = std::nan("");
  return relabelled(input, std::move(meaning));
}

bool may_miss_samples(const image_info& image) { return is_float(image.type) || marker_of(image); }

std::optional<lazy> with_alpha_apart(const std::string& name, const lazy& input, const plain_filter& filter) {
  const image_info& image = info_of(input);
  if (!image.alpha || !is_marked_by_number(image)) return std::nullopt;
  check_alpha_is_known(checker(name), image);
  const lazy colours = filter(without_alpha(input));
  image_info result = info_of(colours);
  result.alpha = true;
  return with_samples_of(name, filter(relabelled(input, without_nodata(image))), colours, std::move(result));
}

std::optional<lazy> averaged(const std::string& name, const lazy& input, filter_border border, bool skips_nodata,
                             const plain_filter& filter) {
  if (skips_nodata && may_miss_samples(info_of(input))) return mean_of_valid(name, input, filter);
  if (!may_average_to_nodata(info_of(input), border)) return std::nullopt;
  return stored_again(name, input, in_reals(name, input, filter));
}

std::optional<lazy> convolved(const std::string& name, const lazy& input, const plain_filter& filter) {
  const image_info& image = info_of(input);
  if (image.type == dtype::boolean || (!image.alpha && !is_marked_by_number(image))) return std::nullopt;
  check_alpha_is_known(checker(name), image);
  const lazy sums = is_marked_by_number(image) ? in_reals(name, input, filter) : filter(without_alpha(input));
  if (!image.alpha) return stored_again(name, input, sums);
  return with_samples_of(name, input, sums, stored_like(image, info_of(sums)));
}

lazy of_real_values(const std::string& name, const lazy& input, const plain_filter& filter) {
  check_alpha_is_known(checker(name), info_of(input));
  const lazy reals = is_calibrated(info_of(input)) ? calibrate(input) : cast(input, real_type_for(info_of(input).type));
  const std::optional<lazy> careful = convolved(name, reals, filter);
  return cast(careful ? *careful : filter(reals), dtype::f32);
}

lazy with_same_gaps(const std::string& name, const lazy& input, const plain_filter& filter) {
  const lazy gapped = with_gaps(input);
  image_info result = info_of(gapped);
  result.alpha = info_of(input).alpha;
  return with_samples_of(name, gapped, filter(gapped), std::move(result));
}

lazy convolution_of_valid(const std::string& name, const lazy& input, const plain_filter& filter,
                          const plain_filter& magnitudes) {
  check_alpha_is_known(checker(name), info_of(input));
  const lazy reals = as_reals(name, with_gaps(input), dtype::f64);
  const image_info plain = without_nodata(info_of(reals));
  const lazy known = with_point_step(reals, keeping_step(name, dtype::f64, 0), plain);
  const auto marked = [&](int valid, int missing) {
    return with_point_step(reals, marking_step(name, dtype::f64, valid, missing), plain);
  };
  const auto combined = [&](const lazy& first, point_op op, const lazy& second) {
    return with_point_step(first, second, {.name = name, .op = op, .held = precision::f64}, info_of(first));
  };
  const lazy means = combined(magnitudes(known), point_op::divide, magnitudes(marked(1, 0)));
  const lazy sums = combined(filter(known), point_op::add, combined(filter(marked(0, 1)), point_op::multiply, means));
  image_info gapped = info_of(input);
  gapped.nodata = info_of(with_gaps(input)).nodata;
  return with_samples_of(name, relabelled(input, gapped), sums, stored_like(gapped, info_of(sums)));
}

lazy extreme_of_valid(const std::string& name, const lazy& input, bool greatest, const plain_filter& filter) {
  return with_same_gaps(name, input, [&](const lazy& gapped) {
    const dtype type = info_of(gapped).type;
    const point_step filling = keeping_step(name, type, extreme_of(type, !greatest));
    return filter(with_point_step(gapped, filling, without_nodata(info_of(gapped))));
  });
}

}  // namespace tilewave::detail
