#include "engine/rearrange.hpp"
#include "graph/axis_order.hpp"
#include "operations/arrays/select.hpp"
#include "operations/ordering/line_steps.hpp"
#include "operations/ordering/ordering.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr table_step<no_options> unique_step{"unique"};
constexpr table_step<no_options> runs_step{"runs"};

described<no_options> describe_counting(const table_step<no_options>& declared, grouped_by what, std::string summary,
                                        std::string details) {
  return describe(declared, step_family::arrays, std::move(summary))
      .details(std::move(details))
      .flattens()
      .masks(mask_rule::widens)
      .infer([](const inference& in, no_options) {
        return table_info{{{"value", in.image().type, in.image().nodata}, {"count", dtype::i64}}};
      })
      .lower([what](const lowering& in, no_options) {
        const counted_nodes found = counted(in.call, in.samples(), what, {.nodata = in.info().nodata});
        return table_nodes{{found.values, found.counts}};
      });
}

const std::array counting_descriptions{
    describe_counting(unique_step, grouped_by::value, "Give a table of the different values, and how often each occurs",
                      "The columns are `value` and `count`, in order of value. NaN and nodata share the last row, "
                      "whose value is empty."),
    describe_counting(
        runs_step, grouped_by::neighbours, "Give a table of the runs of equal neighbours",
        "The columns are `value` and `count`, in the order of the flattened input. NaN and nodata count as equal.")};

struct keyed_arguments {
  operand values = 0;
  bool descending = false;
  reduce_op op = reduce_op::sum;
};

constexpr table_step<keyed_arguments> sort_by_key_step{"sort-by-key"};
constexpr table_step<keyed_arguments> reduce_by_key_step{"reduce-by-key"};
constexpr i64 most_value_columns = 1024;

shape paired_shape(const inference& in) { return shape_beside(in.image(), *in.inputs[1]); }

node_ptr paired_values(const lowering& in) {
  return permuted(in.call, in.samples(1), order_beside(in.info(), *in.inputs[1].source));
}

table_info keyed_table(const inference& in, dtype type, const std::optional<scalar>& nodata) {
  table_info info{{{"key", in.image().type, in.image().nodata}}};
  const i64 width = knows_lengths(in) ? row_shape(in.check, in.image().shape, paired_shape(in)).count() : 1;
  if (width > most_value_columns)
    in.check.refuse("each key has {} values, and a table may have {}.", width, most_value_columns);
  for (i64 column = 0; column < width; ++column)
    info.columns.push_back({width == 1 ? "value" : fmt::format("value_{}", column), type, nodata});
  return info;
}

/// `values` is [keys, row].
table_nodes keyed_columns(context& call, const node_ptr& keys, const node_ptr& values) {
  table_nodes rows{{keys}};
  for (i64 column = 0; column < values->lengths()[1]; ++column)
    rows.columns.push_back(flattened(cropped(call, values, {{0, column}, {keys->count(), 1}})));
  return rows;
}

described<keyed_arguments> describe_keyed(const table_step<keyed_arguments>& declared, std::string summary,
                                          std::string_view details) {
  return describe(declared, step_family::arrays, std::move(summary))
      .details(fmt::format("The input holds the keys. The columns are `key` and `value`, or `value_0` and so on if the "
                           "values have more axes than the keys. {}",
                           details))
      .example(fmt::format("{} values.npy", declared.name))
      .input(&keyed_arguments::values,
             positional({"values", "FILE", "An image with the keys' shape, and then any more axes"}))
      .flattens()
      .masks(mask_rule::widens);
}

const auto sort_by_key_description =
    describe_keyed(sort_by_key_step, "Give a table of keys and their values, in the keys' order",
                   "The order is that of `sort`.")
        .parameter(&keyed_arguments::descending, {"descending", "", "Put the greatest key first"})
        .infer([](const inference& in, const keyed_arguments&) {
          return keyed_table(in, in.image(1).type, in.image(1).nodata);
        })
        .lower([](const lowering& in, const keyed_arguments& options) {
          const flat_lines keys(in.call, in.check, in.samples(), std::nullopt, nullptr);
          const node_ptr values = paired_values(in);
          const i64 width = row_shape(in.check, in.info().shape, values->lengths()).count();
          const sort_request request =
              request_for("sort-by-key", keys, {.descending = options.descending, .nodata = in.info().nodata});
          const sorted_nodes found = sorted_by_key(in.call, request, reshaped(values, {keys.values->count(), width}));
          return keyed_columns(in.call, found.keys, found.values);
        });

const auto reduce_by_key_description =
    describe_keyed(reduce_by_key_step, "Give a table of each different key, and a figure of its values",
                   "The keys are those of `unique`. Sums are exact, and values that are nodata are skipped.")
        .parameter(&keyed_arguments::op, {.name = "op",
                                          .help = "What to take of a key's values",
                                          .words = {"sum", "mean", "stddev", "min", "max"},
                                          .is_leading = true})
        .infer([](const inference& in, const keyed_arguments& options) {
          return keyed_table(in, by_key_type(options.op, in.image(1).type),
                             options.op >= reduce_op::min ? in.image(1).nodata : std::nullopt);
        })
        .lower([](const lowering& in, const keyed_arguments& options) {
          const keyed_nodes found = reduced_by_key(in.call, in.samples(), paired_values(in),
                                                   {options.op, false, in.info(1).nodata, in.info().nodata});
          return keyed_columns(in.call, found.keys, found.values);
        });

struct bincount_arguments {
  std::optional<operand> weights{};
  std::optional<i64> length{};
};

constexpr step<bincount_arguments> bincount_step{"bincount"};

node_ptr lower_bincount(const lowering& in, const bincount_arguments& options) {
  node_ptr keys = in.samples();
  node_ptr weights = in.inputs.size() > 1
                         ? with_missing_as("bincount", plain_image(paired_values(in), in.info(1).nodata), 0).samples
                         : nullptr;
  if (const std::optional<scalar>& nodata = in.info().nodata) {
    keys = for_random_access(in.call, keys, true);
    image_info flags = without_nodata(plain_image(keys, nodata).info);
    flags.type = dtype::u8;
    if (weights)
      weights = selected(
          in.call, flattened(weights),
          flattened(point_node(plain_image(keys, nodata), marking_step("bincount", keys->type(), 1, 0), flags)), {});
    keys = selected(in.call, keys, nullptr, {.nodata = nodata});
  }
  return binned(in.call, keys, weights, options.length);
}

const auto bincount_description =
    describe(bincount_step, step_family::arrays, "Count each integer from 0, or add up its weights")
        .details(
            "Counts are i64, and sums of weights are exact. A key that is negative or not below the length is an "
            "error. Missing keys and weights are left out.")
        .input(&bincount_arguments::weights, {"weights", "FILE", "An image with a weight for each key"})
        .parameter(&bincount_arguments::length, {"length", "N", "How many bins, if not one more than the greatest key"})
        .flattens()
        .masks(mask_rule::widens)
        .with_open_length()
        .infer([](const inference& in, const bincount_arguments& options) {
          const image_info& keys = in.image();
          const bool has_weights = in.inputs.size() > 1;
          const shape weights = has_weights ? paired_shape(in) : shape{};
          check_bincount(in.check, keys.type, keys.shape, has_weights && knows_lengths(in) ? &weights : nullptr,
                         options.length);
          const auto most = static_cast<i64>(std::min<i128>(highest_of(keys.type) + 1, max_array_bytes / 8));
          return bare_image(has_weights ? result_type(statistic::sum, in.image(1).type) : dtype::i64,
                            {options.length.value_or(most)});
        })
        .lower(lower_bincount);

}  // namespace

pipeline& pipeline::unique() { return append(unique_step.with({})); }
pipeline& pipeline::runs() { return append(runs_step.with({})); }

pipeline& pipeline::sort_by_key(const operand& values, const sort_options& options) {
  if (options.axis || options.segments || options.nodata)
    checker("sort-by-key").refuse("in a pipeline its only option is descending.");
  return append(sort_by_key_step.with({values, options.descending}));
}

pipeline& pipeline::reduce_by_key(const operand& values, reduce_op op) {
  return append(reduce_by_key_step.with({.values = values, .op = op}));
}

pipeline& pipeline::bincount(const std::optional<operand>& weights, std::optional<std::int64_t> length) {
  return append(bincount_step.with({weights, length}));
}

}  // namespace tilewave
