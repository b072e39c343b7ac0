// The reductions of lazy images.

#include <tilewave/histogram.hpp>
#include <tilewave/reduce.hpp>

#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "engine/spool.hpp"
#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/describe.hpp"
#include "graph/masked.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {
namespace {

using namespace detail;

/// `nodata` takes the place of the image's own, and its mask still hides what it did.
vertex_ptr with_nodata(const lazy& input, const std::optional<scalar>& nodata) {
  return nodata ? with_overrides(input.vertex(), {.nodata = nodata}) : input.vertex();
}

/// Returns `read(call, samples, nodata)`.
template <class Read>
auto read_values(const vertex_ptr& image, const executor& on, const Read& read) {
  context call(on);
  std::optional<decltype(read(call, node_ptr(), std::optional<scalar>()))> found;
  compute_for(call, has_mask(*image) ? widened_for_mask(image) : image, {}, [&](const lowered& result) {
    found = read(call, std::get<node_ptr>(result.made), result.source->image().nodata);
  });
  return std::move(found).value();
}

std::pair<scalar, scalar> reduce_whole(statistic what, const char* name, const lazy& input,
                                       const reduce_options& options, const executor& on) {
  const vertex_ptr image = with_nodata(input, options.nodata);
  return read_values(what >= statistic::argmin ? in_given_order(image) : image, on,
                     [&](context& call, const node_ptr& samples, const std::optional<scalar>& nodata) {
                       return reduced_whole(call, samples,
                                            reduction_of(what, name, samples->type(), {options.skip_nan, nodata}));
                     });
}

struct along_options {
  statistic what = statistic::sum;
  const char* name = "";
  std::string axes{};
  bool skip_nan = false;
};

image_info infer_lazy_reductions(const inference& in, const along_options& options) {
  const image_info& input = in.image();
  const dtype type = result_type(options.what, input.type);
  image_info values = input;
  if (options.what != statistic::min && options.what != statistic::max) {
    values = with_blended_values(options.what == statistic::mean ? with_type(input, type)
                                                                 : with_computed_values(input, type));
    const bool may_be_undefined = input.nodata && options.what != statistic::sum && is_float(type);
    values.nodata = may_be_undefined ? std::optional<scalar>(std::nan("")) : std::nullopt;
    if (options.what != statistic::mean) values.alpha = values.metadata.is_mask = false;
  }
  for (const char letter : options.axes) values = without_axis(std::move(values), letter);
  return values;
}

const auto along_axes = describe_part<along_options>("reduce")
                            .infer(infer_lazy_reductions)
                            .lower([](const lowering& in, const along_options& options) {
                              const grouped_input groups(in.call, in.check, in.samples(),
                                                         axis_positions(in.info().axes, options.axes), false);
                              const reduction how = reduction_of(options.what, options.name, in.info().type,
                                                                 {options.skip_nan, in.info().nodata});
                              return reshaped(reduced(in.call, groups.values, groups.axis, how), groups.kept);
                            });

lazy reduce_along(statistic what, const char* name, const lazy& input, const grouping& along,
                  const reduce_options& options) {
  const checker check(name);
  const image_info given = input.info();
  if (along.cut || options.keepdims) check.refuse("a lazy image takes no segments or keepdims. Compute it first.");
  if (grouped_shape(check, given.shape, along, false).rank() == 0)
    check.refuse("an image needs an axis. For a number, name none.");
  if (what >= statistic::argmin && along.indices.rank() > 1)
    check.refuse("of a lazy image it takes one axis. Compute it first.");
  std::string letters;
  for (const i64 index : along.indices)
    letters += given.axes[static_cast<std::size_t>(check.axis(static_cast<int>(index), given.shape.rank()))];
  vertex_ptr image = with_nodata(input, options.nodata);
  const bool keeps_type = what == statistic::min || what == statistic::max;
  if (has_mask(*image) && !keeps_type) image = widened_for_mask(image);
  return along_axes({what, name, letters, options.skip_nan}, lazy(image));
}

}  // namespace

scalar sum(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::sum, "sum", input, options, on).first;
}

double mean(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::mean, "mean", input, options, on).first.as<double>();
}

double stddev(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::stddev, "stddev", input, options, on).first.as<double>();
}

std::pair<scalar, scalar> minmax(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "minmax", input, options, on);
}

scalar min(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "min", input, options, on).first;
}

scalar max(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::min, "max", input, options, on).second;
}

std::int64_t argmin(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::argmin, "argmin", input, options, on).first.as<i64>();
}

std::int64_t argmax(const lazy& input, const reduce_options& options, const executor& on) {
  return reduce_whole(statistic::argmax, "argmax", input, options, on).first.as<i64>();
}

lazy sum(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::sum, "sum", input, along, options);
}

lazy mean(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::mean, "mean", input, along, options);
}

lazy stddev(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::stddev, "stddev", input, along, options);
}

lazy min(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::min, "min", input, along, options);
}

lazy max(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::max, "max", input, along, options);
}

lazy argmin(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::argmin, "argmin", input, along, options);
}

lazy argmax(const lazy& input, const grouping& along, const reduce_options& options) {
  return reduce_along(statistic::argmax, "argmax", input, along, options);
}

histogram_result histogram(const lazy& input, const histogram_options& options, const executor& on) {
  check_bins(checker("histogram"), options.bins, options.range);
  const auto count = [&](context& call, const node_ptr& once, const std::optional<scalar>& nodata) {
    const node_ptr samples = options.range ? once : for_rereading(call, once);
    histogram_result found;
    const temporary counts = counts_of(call, samples, {options.bins, options.range, nodata}, found.range);
    found.counts = evaluate(call, *memory_node(counts), location::host());
    call.finish();
    return found;
  };
  return read_values(with_nodata(input, options.nodata), on, count);
}

std::vector<double> percentile(const lazy& input, const std::vector<double>& percentiles, const reduce_options& options,
                               const executor& on) {
  check_percentiles(checker("percentile"), percentiles);
  const auto find = [&](context& call, const node_ptr& samples, const std::optional<scalar>& nodata) {
    const int digits = 8 * size_of(samples->type()) / digit_bits_for(call, samples->type());
    return percentiles_of(call, digits > 1 ? for_rereading(call, samples, digits) : samples, percentiles,
                          {options.skip_nan, nodata});
  };
  return read_values(with_nodata(input, options.nodata), on, find);
}

}  // namespace tilewave
