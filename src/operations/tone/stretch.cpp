#include <tilewave/stretch.hpp>

#include <cmath>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "engine/regroup.hpp"
#include "graph/axis_order.hpp"
#include "graph/describe.hpp"
#include "kernels/stretch.hpp"
#include "operations/partial.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/tone/groups.hpp"
#include "operations/tone/visible.hpp"

namespace tilewave {
namespace {

using namespace detail;

void check_stretch_options(const checker& check, const stretch_options& options) {
  const auto low = options.range.low().as<double>();
  const auto high = options.range.high().as<double>();
  if (options.range && options.percentiles) check.refuse("a range and percentiles exclude each other. Give one.");
  if (options.range && !(options.range.low() < options.range.high() && std::isfinite(low) && std::isfinite(high))) {
    check.refuse("the range must be two finite numbers, the lower first, not {},{}.", low, high);
  }
  check_percentile_range(check, options.percentiles);
}

precision precision_of(dtype input, dtype output, const stretch_options& options) {
  const std::optional<i128> low = whole_number(options.range.low());
  const std::optional<i128> high = whole_number(options.range.high());
  const bool whole_bounds = !options.percentiles && low && high && (*high - *low) >> 64 == 0;
  if (whole_bounds && !is_float(input) && !is_float(output) && (is_long_integer(input) || is_long_integer(output))) {
    return precision::exact;
  }
  const double reach =
      std::max(std::abs(options.range.low().as<double>()), std::abs(options.range.high().as<double>()));
  const bool fits_float = !options.range || (reach < (is_float(input) ? 0x1p100 : 0x1p22) && reach > 0x1p-60);
  return std::max({precision_for(input), precision_for(output), fits_float ? precision::f32 : precision::f64});
}

template <class V>
temporary terms_between(context& call, const std::vector<interval>& ranges, const stretch_levels& levels) {
  temporary terms = call.allocate_zeros(std::ssize(ranges) * i64{sizeof(stretch_terms<V>)}, location::host());
  using bound = std::conditional_t<std::is_same_v<V, i128>, i128, double>;
  for (auto* next = reinterpret_cast<stretch_terms<V>*>(terms.bytes()); const interval& range : ranges) {
    *next++ = stretch_terms<V>::between(range.low().as<bound>(), range.high().as<bound>(), levels);
  }
  return terms;
}

/// With alpha, there is a tally for each `s` at least.
tally_set gather_extremes(context& call, image_ref input, bool apart) {
  tally_request request = channel_request(input.info, "minmax", apart, skip::not_finite);
  if (!apart && input.info.alpha) {
    request.inner = length_of(input.info, 's');
    request.length /= request.inner;
  }
  request.extremes = true;
  return gather_tallies(call, input.samples, request);
}

/// Most images have no transparent pixel, which the quicker pass over all pixels shows, if the host may wait for it.
tally_set visible_extremes(context& call, image_ref input, bool apart) {
  if (!input.info.alpha) return gather_extremes(call, input, apart);
  if (call.may_enqueue() || marker_of(input.info)) return gather_extremes(call, visible_part(input), apart);
  tally_set all = gather_extremes(call, input, apart);
  call.depend_on_values();
  const tally_set found = all.on_host(call);
  const i64 samples = length_of(input.info, 's');
  for (i64 alpha = samples - 1; alpha < found.count && !call.is_dry(); alpha += samples) {
    if (found.tallies()[alpha].skipped > 0 || found.extreme(alpha, statistic::min).value_or(1) <= 0)
      return gather_extremes(call, visible_part(input), apart);
  }
  return all;
}

/// Reports the range of all samples, or those of each `c` and `s` but alpha.
void report_ranges(context& call, const image_info& input, const std::vector<interval>& ranges) {
  finding found{"stretch"};
  const i64 samples = length_of(input, 's');
  for (i64 i = 0; const interval& range : ranges) {
    if (++i % samples != 0 || !input.alpha) found.ranges.push_back(range);
  }
  call.report(found);
}

/// `count` ranges, each of `merged` tallies on the host.
std::vector<interval> ranges_in(const tally_set& extremes, i64 count, i64 merged) {
  std::vector<interval> ranges(static_cast<std::size_t>(count));
  for (i64 i = 0; i < count * merged; ++i) {
    const std::optional<scalar> low = extremes.extreme(i, statistic::min);
    const std::optional<scalar> high = extremes.extreme(i, statistic::max);
    interval& range = ranges[static_cast<std::size_t>(i / merged)];
    if (low && high)
      range = range ? interval{std::min(range.low(), *low), std::max(range.high(), *high)} : interval{*low, *high};
  }
  return ranges;
}

/// Measures the colour samples, together or apart, and leaves the terms where the measuring ran.
template <class V>
temporary terms_from_extremes(context& call, image_ref input, bool apart, const stretch_levels& levels) {
  const tally_set extremes = visible_extremes(call, input, apart);
  const i64 merged = !apart && input.info.alpha ? length_of(input.info, 's') - 1 : 1;
  const i64 count = apart ? extremes.count : 1;
  if (call.takes_findings()) report_ranges(call, input.info, ranges_in(extremes.on_host(call), count, merged));
  temporary terms = call.allocate(dtype::u8, {count * i64{sizeof(stretch_terms<V>)}}, extremes.memory.where);
  call.launch_at(terms.where, stretch_terms_kernel<V>{extremes.type, extremes.tallies(), merged, count, levels,
                                                      reinterpret_cast<stretch_terms<V>*>(terms.bytes())});
  return terms;
}

std::vector<double> with_extremes(const interval& percentiles) {
  return {percentiles.low().as<double>(), percentiles.high().as<double>(), 0, 100};
}

std::vector<node_ptr> measured_parts(context& call, image_ref input, bool apart) {
  return apart ? channels_of(call, input) : std::vector{colour_of(call, input)};
}

/// Leaves the terms where the measuring ran, too.
template <class V>
temporary terms_from_percentiles(context& call, image_ref input, const interval& percentiles, bool apart,
                                 const stretch_levels& levels) {
  const std::vector<node_ptr> parts = measured_parts(call, input, apart);
  const std::vector<double> wanted = with_extremes(percentiles);
  std::optional<temporary> terms;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const dtype type = parts[i]->type();
    const temporary found =
        search_percentiles(call, parts[i], make_filter(type, skip::not_finite, input.info.nodata), wanted);
    if (!terms) terms = call.allocate_zeros(std::ssize(parts) * i64{sizeof(stretch_terms<V>)}, found.where);
    const temporary near = call.copy_to(found, terms->where);
    call.launch_at(near.where, percentile_terms_kernel<V>{type,
                                                          reinterpret_cast<const rank_search*>(near.bytes()),
                                                          {wanted[0], wanted[1]},
                                                          levels,
                                                          reinterpret_cast<stretch_terms<V>*>(terms->bytes()) + i});
  }
  return std::move(terms).value();
}

interval between_percentiles(context& call, const node_ptr& values, const std::optional<scalar>& nodata,
                             const interval& percentiles) {
  const std::vector<scalar> found = percentile_bounds(
      call, values, make_filter(values->type(), skip::not_finite, nodata), with_extremes(percentiles));
  return found[0] < found[1] ? interval{found[0], found[1]} : interval{found[2], found[3]};
}

std::vector<interval> percentile_ranges(context& call, image_ref input, const interval& percentiles, bool apart) {
  std::vector<interval> ranges;
  for (const node_ptr& values : measured_parts(call, input, apart))
    ranges.push_back(between_percentiles(call, values, input.info.nodata, percentiles));
  return ranges;
}

std::vector<interval> extreme_ranges(context& call, image_ref input, bool apart) {
  if (!apart) return {finite_range(call, colour_of(call, input), input.info.nodata)};
  const tally_set extremes = gather_extremes(call, input, true).on_host(call);
  return ranges_in(extremes, extremes.count, 1);
}

/// Whether 64-bit integers in this range lie too close together, for their size, to be stretched as doubles.
bool is_cramped(const interval& range) {
  const double size = std::abs(range.low().as<double>());
  return size > 0x1p53 && size <= 0x1p64 && range.low() < range.high() &&
         range.high().as<double>() - range.low().as<double>() < size * 0x1p-10;
}

bool is_per_channel(const image_info& input, const stretch_options& options) {
  return options.per_channel && !options.range && channels_in(input) > 1;
}

image_info stretched_info(const image_info& input, const stretch_options& options) {
  return with_new_values(input, options.dtype.value_or(input.type));
}

bool keeps_zero_for_nodata(const image_info& result) { return result.nodata && !is_float(result.type); }

stretch_levels levels_of(const image_info& input, const image_info& result) {
  const unsigned kept = keeps_zero_for_nodata(result) ? 1 : 0;
  return {.integer_input = !is_float(input.type),
          .integer_output = !is_float(result.type),
          .input_white = input.white.as<double>(),
          .white = result.white.as<double>() - kept,
          .exact_input_white = static_cast<u64>(whole_number(input.white).value_or(1)),
          .exact_white = static_cast<u64>(whole_number(result.white).value_or(1)) - kept};
}

/// `terms` are of the precision that `precision_of` gives.
node_ptr stretched_by(image_ref input, const stretch_options& options, const image_info& result, temporary terms) {
  point_step step{.name = "stretch",
                  .op = point_op::stretch,
                  .held = precision_of(input.info.type, result.type, options),
                  .rescales_alpha = result.type != input.info.type || result.white != input.info.white,
                  .value = keeps_zero_for_nodata(result) ? 1 : 0,
                  .terms = std::move(terms),
                  .per_channel = is_per_channel(input.info, options)};
  return point_node(input, std::move(step), result);
}

image_node stretched_between(context& call, image_ref input, const stretch_options& options,
                             const std::vector<interval>& ranges) {
  const image_info result = stretched_info(input.info, options);
  temporary terms = with_precision(precision_of(input.info.type, result.type, options), [&]<class V>(V) {
    return terms_between<V>(call, ranges, levels_of(input.info, result));
  });
  return {stretched_by(input, options, result, std::move(terms)), result};
}

/// Stretches in integers, between whole bounds. A float result is made from the full range of a 64-bit one.
image_node stretched_exactly(context& call, image_ref input, stretch_options options, std::vector<interval> ranges) {
  const auto whole = [](const scalar& bound) {
    return bound.is_integer() ? bound : scalar(std::rint(bound.as<double>()));
  };
  for (interval& range : ranges) range = {whole(range.low()), whole(range.high())};
  const dtype type = options.dtype.value_or(input.info.type);
  options.percentiles = {};
  if (is_float(type)) options.dtype = input.info.type == dtype::u64 ? dtype::i64 : dtype::u64;
  image_node exact = stretched_between(call, input, options, ranges);
  if (!is_float(type)) return exact;
  const interval full{exact.info.nodata ? 1 : 0, exact.info.white};
  return stretched_between(call, exact, {.range = full, .dtype = type}, {full});
}

bool may_be_cramped(dtype type, const stretch_options& options) {
  return is_long_integer(type) && precision_of(type, options.dtype.value_or(type), options) != precision::exact;
}

bool has_groups(const stretch_options& options) { return !options.per.empty() && options.per != "none"; }

std::string letters_of(const stretch_options& options) { return options.per + (options.per_channel ? "cs" : ""); }

std::vector<interval> ranges_of_groups(const lowering& in, const stretch_options& options) {
  finding found{"stretch"};
  const image_node input{for_rereading(in.call, in.samples()), in.info()};
  for_each_group(in.call, input, letters_of(options), [&](const node_ptr& values, const auto& nodata, const auto&) {
    found.ranges.push_back(options.percentiles ? between_percentiles(in.call, values, nodata, options.percentiles)
                                               : finite_range(in.call, values, nodata));
  });
  if (in.call.takes_findings()) in.call.report(found);
  return std::move(found.ranges);
}

/// From those, a range for each sample of each plane.
std::vector<interval> ranges_of_planes(const image_info& image, const stretch_options& options,
                                       const std::vector<interval>& of_groups) {
  shape groups = shape_of_groups(image, letters_of(options));
  if (image.alpha && groups[groups.rank() - 1] > 1) --groups[groups.rank() - 1];
  const shape planes = shape_with_plane(image, 1, 1);
  std::vector<interval> ranges;
  for (i64 index = 0; index < planes.count(); ++index) {
    shape position = planes;
    i64 rest = index;
    for (int axis = planes.rank() - 1; axis >= 0; rest /= planes[axis--])
      position[axis] = rest % planes[axis] % groups[axis];
    ranges.push_back(of_groups.at(static_cast<std::size_t>(flat_index(position, groups))));
  }
  return ranges;
}

numbers bounds_of(const std::vector<interval>& ranges) {
  numbers bounds;
  for (const interval& range : ranges) bounds.values.insert(bounds.values.end(), {range.low(), range.high()});
  return bounds;
}

footprint measuring_passes(const vertex& self, std::size_t, const stretch_options& options) {
  const image_info& input = self.inputs[0]->image();
  if (!options.percentiles) return footprint::folded();
  const i64 channels = is_per_channel(input, options) ? channels_in(input) : 1;
  return footprint::folded(static_cast<int>(divide_up(size_of(input.type), 2) * std::min<i64>(channels, 1024)));
}

/// The low and the high bound of each range in turn, or the terms that they give.
numbers measure_ranges(const lowering& in, const stretch_options& options) {
  const image_ref input = in.image();
  if (has_groups(options)) return bounds_of(ranges_of_groups(in, options));
  const bool apart = is_per_channel(input.info, options);
  if (!may_be_cramped(input.info.type, options) && !(options.percentiles && in.call.takes_findings())) {
    const image_info result = stretched_info(input.info, options);
    const stretch_levels levels = levels_of(input.info, result);
    return with_precision(precision_of(input.info.type, result.type, options), [&]<class V>(V) -> numbers {
      if constexpr (std::is_floating_point_v<V>) {
        if (options.percentiles)
          return {.fold_state =
                      terms_from_percentiles<V>(in.call, visible_part(input), options.percentiles, apart, levels)};
      }
      return {.fold_state = terms_from_extremes<V>(in.call, input, apart, levels)};
    });
  }
  const image_node seen = visible_part(input);
  const std::vector<interval> ranges = options.percentiles
                                           ? percentile_ranges(in.call, seen, options.percentiles, apart)
                                           : extreme_ranges(in.call, seen, apart);
  if (in.call.takes_findings()) report_ranges(in.call, input.info, ranges);
  return bounds_of(ranges);
}

const auto find_ranges = describe_part<stretch_options>("stretch")
                             .infer([](const inference& in, const stretch_options& options) {
                               check_has_axes(in.check, in.image(), options.per);
                               return numbers_info{};
                             })
                             .needs(measuring_passes)
                             .lower(measure_ranges);

/// With no `ranges`, its second input has them.
struct known_stretch : stretch_options {
  std::vector<interval> ranges{};
};

node_ptr lower_stretch(const lowering& in, const known_stretch& options) {
  std::vector<interval> ranges = options.ranges;
  if (in.inputs.size() > 1) {
    const numbers& found = in.measured(1);
    if (found.fold_state) return stretched_by(in.image(), options, in.result(), *found.fold_state);
    for (std::size_t i = 0; i < found.values.size(); i += 2) ranges.emplace_back(found.values[i], found.values[i + 1]);
  }
  const auto stretched = [&](image_ref input, const stretch_options& how) {
    const bool is_exact = may_be_cramped(input.info.type, how) && std::ranges::any_of(ranges, is_cramped);
    return (is_exact ? stretched_exactly(in.call, input, how, ranges) : stretched_between(in.call, input, how, ranges))
        .samples;
  };
  if (!has_groups(options) || in.samples()->count() == 0) return stretched(in.image(), options);
  // Every plane becomes a channel.
  ranges = ranges_of_planes(in.info(), options, ranges);
  image_info planes{
      .type = in.info().type, .white = in.info().white, .alpha = in.info().alpha, .nodata = in.info().nodata};
  planes.axes = 'c' + axes_in_order(in.info().axes, "yxs");
  for (const char axis : planes.axes)
    planes.shape.push_back(length_of(in.info(), axis) *
                           (axis == 'c' ? length_of(in.info(), 't') * length_of(in.info(), 'z') : 1));
  stretch_options apart = options;
  apart.per_channel = true;
  return regrouped(stretched({regrouped(in.samples(), planes.shape), planes}, apart), in.result().shape);
}

const auto apply_ranges = describe_part<known_stretch>("stretch")
                              .takes({value_kind::image, value_kind::numbers})
                              .infer([](const inference& in, const known_stretch& options) {
                                check_alpha_is_known(in.check, in.image());
                                return stretched_info(in.image(), options);
                              })
                              .pointwise()
                              .lower(lower_stretch);

const auto stretch_description =
    describe(stretch, step_family::tone, "Stretch contrast to fill the range from black to white")
        .details(
            "The result is `(p - lo) * white / (hi - lo)`, clamped to 0..white. By default lo and hi are the finite "
            "minimum and maximum. NaN, nodata, alpha and fully transparent pixels are not measured.")
        .example("stretch --percentiles 1,99 --dtype u8")
        .parameter(&stretch_options::percentiles,
                   {"percentiles", "LO,HI", "Take black and white from these percentiles, not the minimum and maximum"})
        .parameter(&stretch_options::range, {"range", "LO,HI", "The values that become black and white"})
        .parameter(&stretch_options::dtype, {"dtype", "T", "The result's type, such as u8 or f32, if not the input's"})
        .parameter(&stretch_options::per_channel, {"per-channel", "", "Measure each channel apart"})
        .optional_text(&stretch_options::per,
                       {"per", "AXES", "Measure each position along these axes apart, such as tc"})
        .typed_by_output(&stretch_options::dtype)
        .check([](const checker& check, stretch_options& options) {
          check_stretch_options(check, options);
          check_per(check, options.per);
          if (options.range && has_groups(options))
            check.refuse("--per is for a range that is measured. Leave one of them out.");
        })
        .masks(mask_rule::widens)
        .expands_to([](const lazy& input, const stretch_options& options) {
          return options.range ? apply_ranges({options, {options.range}}, input)
                               : apply_ranges({options}, input, find_ranges(options, input));
        });

}  // namespace

lazy detail::stretch_measured(const lazy& input, const std::vector<interval>& measured, stretch_options options) {
  const checker check("stretch");
  check_per(check, options.per);
  check_stretch_options(check, options);
  const i64 channels = options.per_channel ? channels_in(input.info()) : 1;
  if (std::ssize(measured) != channels && !has_groups(options)) check.refuse("it needs {} ranges.", channels);
  return apply_ranges({options, options.range ? std::vector{options.range} : measured}, input);
}

}  // namespace tilewave
