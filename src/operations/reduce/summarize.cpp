#include <tilewave/statistics.hpp>

#include <cmath>
#include <cstring>

#include "core/image.hpp"
#include "core/scalar.hpp"
#include "graph/describe.hpp"
#include "graph/tables.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/reduce/percentile.hpp"
#include "operations/reduce/reduce.hpp"
#include "operations/reduce/statistics.hpp"

namespace tilewave::detail {
namespace {

table_info infer_summarize(const inference& in, const summarize_options& options) {
  const image_info& image = in.image();
  if (channels_in(image) > most_channel_rows)
    in.check.refuse("the input has {} channels, and may have {}.", channels_in(image), most_channel_rows);
  std::vector<std::string> names;
  for (i64 i = 0; i < channels_in(image); ++i) names.push_back(channel_name(image, i));
  // Where a channel has no value, an integer has its nodata.
  const dtype own = image.shape.count() == 0 ? dtype::f64 : image.type;
  const std::optional<scalar> nodata = is_float(own) ? std::nullopt : image.nodata;
  table_info info{{{"channel", dtype::i64, {}, std::move(names)},
                   {"count", dtype::i64},
                   {"skipped", dtype::i64},
                   {"min", own, nodata},
                   {"max", own, nodata},
                   {"mean"},
                   {"stddev"},
                   {"sum", result_type(statistic::sum, image.type)}}};
  for (const double percentile : options.percentiles) info.columns.push_back({fmt::format("p{}", percentile)});
  return info;
}

table_nodes lower(const lowering& in, const summarize_options& options) {
  statistics found = summarise(in.call, in.image(), {.percentiles = options.percentiles, .per_channel = true});
  const i64 rows = channels_in(in.info());
  if (rows == 1) found.channels = {found.whole};
  if (std::ssize(found.channels) != rows)
    fail<out_of_memory>("summarize: the memory budget is too small for {} channels. Raise it, or pick some.", rows);

  const std::vector<column_info>& wanted = std::get<table_info>(in.self.info).columns;
  std::vector<table_column> columns;
  for (const column_info& each : wanted) columns.push_back({each.name, array(each.type, {rows})});
  for (i64 row = 0; row < rows && !in.call.is_dry(); ++row) {
    const summary& own = found.channels[static_cast<std::size_t>(row)];
    std::vector<std::optional<scalar>> cells{row,     own.count, own.skipped, own.min,
                                             own.max, own.mean,  own.stddev,  own.sum};
    cells.insert(cells.end(), own.percentiles.begin(), own.percentiles.end());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const dtype type = wanted[i].type;
      const scalar value = cells[i].value_or(wanted[i].nodata.value_or(std::nan("")));
      if (!is_float(type) && !as_element(value, type))
        fail<overflow_error>("summarize: the sum {} does not fit 64 bits. Cast to f64 first.", to_string(value));
      const u64 bits = cast_to_bits(value, type);
      std::memcpy(static_cast<std::byte*>(std::get<array>(columns[i].values).data()) + row * size_of(type), &bits,
                  size_of(type));
    }
  }
  return nodes_of(table(std::move(columns)));
}

const auto measure_channels =
    describe_part<summarize_options>("summarize")
        .infer(infer_summarize)
        .masks(mask_rule::moves)
        .needs([](const vertex&, std::size_t, const summarize_options&) { return footprint::folded(); })
        .lower(lower);

const auto summarize_description =
    describe(summarize, step_family::reduce, "Give a table of figures, with a row for each channel")
        .details(
            "The columns are `channel`, `count`, `skipped`, `min`, `max`, `mean`, `stddev` and `sum`, and one such as "
            "`p50` for each percentile. The figures are those of `stats`: NaN and nodata are skipped.")
        .example("summarize --percentiles 1,50,99")
        .parameter(&summarize_options::percentiles,
                   {.name = "percentiles", .placeholder = "P,...", .help = "Each from 0 to 100", .most = 256})
        .check([](const checker& check, summarize_options& options) {
          check_percentiles(check, options.percentiles);
          for (const double each : options.percentiles) {
            if (std::ranges::count(options.percentiles, each) > 1) check.refuse("the percentile {} comes twice.", each);
          }
        })
        .masks(mask_rule::moves)
        .expands_to([](const lazy& input, const summarize_options& options) {
          return measure_channels(options, lazy(as_measured(input.vertex())));
        });

}  // namespace
}  // namespace tilewave::detail
