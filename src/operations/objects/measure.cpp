#include <tilewave/calc.hpp>

#include "core/text.hpp"
#include "graph/inner.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/calc/syntax.hpp"
#include "operations/objects/columns.hpp"
#include "operations/point/missing_samples.hpp"

namespace tilewave::detail {
namespace {

template <class Options>
measurement measurement_of(const checker& check, std::span<const vertex_ptr> inputs, const Options& options) {
  return {check, inputs[0]->image(), inputs.size() > 1 ? &inputs[1]->image() : nullptr, options.planes,
          options.spacing};
}

template <class Options>
measurement checked_measurement(const inference& in, const Options& options) {
  measurement made = measurement_of(in.check, in.inputs, options);
  if (made.pixel.lacks_depth)
    in.notes.push_back(fmt::format("{}, so sizes count pixels. Give --spacing Z,Y,X.", depth_is_unknown));
  if (!made.pixel.note.empty()) in.notes.push_back(made.pixel.note);
  return made;
}

std::vector<std::string> names_of(const measure_options& options) {
  return options.columns.empty() ? std::vector<std::string>{"default"} : options.columns;
}

table_info infer_table(const inference& in, const measure_options& options) {
  table_info info;
  for (const object_column& column : checked_measurement(in, options).columns(names_of(options)))
    info.columns.push_back(column.info);
  return info;
}

table_nodes lower_table(const lowering& in, const measure_options& options) {
  const measurement plan = measurement_of(in.check, in.self.inputs, options);
  const std::vector<object_column> columns = plan.columns(names_of(options));
  object_figures figures = plan.figures(in, columns);
  table_nodes rows;
  for (const object_column& column : columns)
    rows.columns.push_back(figures.found().count == 0 ? constant(column.info.type, 0, 0) : column.make(figures));
  return rows;
}

const auto measure_description = with_intensity(
    describe(measure, step_family::objects, "Give a table with a row for each label")
        .details(
            "The usual columns are `label`, `pixels`, `size`, `unit`, `centroid_*`, `start_*` and `stop_*`, and with "
            "an "
            "intensity `sum`, `mean`, `stddev`, `min` and `max`. On request there are `median`, `valid`, `on_border`, "
            "`position_*`, `perimeter`, `circularity`, `major_axis`, `minor_axis` and `eccentricity`. Labels may be "
            "any "
            "integers but 0, such as the zones of a map.")
        .parameter(
            {.name = "columns",
             .placeholder = "NAME,...",
             .help = "The columns after the label, by name or group, such as default,median,position; or all",
             .kind = parameter_kind::name,
             .takes_names = true},
            [](const measure_options& options) {
              return options.columns.empty() ? argument_value()
                                             : argument_value(fmt::to_string(fmt::join(options.columns, ",")));
            },
            [](measure_options& options, const argument_value& given) {
              for (const std::string_view name : split(std::get<std::string>(given), ','))
                options.columns.push_back(lower_case(trimmed(name)));
            }),
    describe_object_part<measure_options>("measure", 2).infer(infer_table).lower(lower_table));

/// Expressions that must all hold.
std::vector<std::string> conditions_of(const filter_objects_options& options) {
  std::vector<std::string> conditions;
  if (options.min_pixels) conditions.push_back(fmt::format("pixels >= {}", *options.min_pixels));
  if (options.max_pixels) conditions.push_back(fmt::format("pixels <= {}", *options.max_pixels));
  if (options.not_on_border) conditions.emplace_back("on_border == 0");
  if (!options.where.empty()) conditions.push_back(options.where);
  return conditions;
}

std::vector<object_column> columns_in(const checker& check, const measurement& plan, const std::string& condition) {
  const expression parsed = parse_expression(condition);
  if (parsed.results.size() > 1) check.refuse("--where takes one condition. Join several with \"and\" or \"or\".");
  std::vector<std::string> names{"label"};
  for (const term& each : parsed.terms) {
    if (each.kind == term::form::name && each.word == "unit")
      check.refuse("the column unit is text, which --where cannot test.");
    if (each.kind == term::form::name && each.word != "pi" && each.word != "nan") names.push_back(each.word);
  }
  return plan.columns(names, false);
}

lazy truth_of(const std::string& condition, const std::vector<object_column>& columns,
              const std::function<node_ptr(const object_column&)>& list_for) {
  std::vector<named_input> values;
  for (const object_column& column : columns)
    values.push_back({column.info.name, as_lazy(with_plain_axes(list_for(column), column.info.nodata))});
  return lazy_calc(condition, values);
}

image_info infer_filter(const inference& in, const filter_objects_options& options) {
  const measurement plan =
      options.where.empty() ? measurement_of(in.check, in.inputs, options) : checked_measurement(in, options);
  if (plan.frame.shape != in.image().shape)
    in.check.refuse("the intensity has the shape {}, and the labels only {}. Pick or project it first.",
                    to_string(in.image(1).shape), to_string(in.image().shape));
  if (!options.where.empty())
    truth_of(options.where, columns_in(in.check, plan, options.where),
             [](const object_column& column) { return constant(column.info.type, 1, 0); });
  return in.image();
}

node_ptr lower_filter(const lowering& in, const filter_objects_options& options) {
  const measurement plan = measurement_of(in.check, in.self.inputs, options);
  object_figures figures = plan.figures(
      in, options.where.empty() ? std::vector<object_column>{} : columns_in(in.check, plan, options.where));
  if (figures.found().count == 0) return all_zeros(in.result().type, in.result().shape);
  node_ptr kept = figures.found().labels;
  for (const std::string& condition : conditions_of(options)) {
    const lazy truth = truth_of(condition, columns_in(in.check, plan, condition),
                                [&](const object_column& column) { return column.make(figures); });
    kept = evaluated(in.call, "where(holds, p, 0)", kept->type(),
                     {{"p", kept}, {"holds", foreground_of(as_node(in.call, truth))}});
  }
  return plan.layout.restored(in.call, looked_up(in.call, in.check, figures.found().objects, kept));
}

const auto filter_description = with_intensity(
    describe(filter_objects, step_family::objects, "Keep the labels whose objects meet every condition")
        .details("The others become 0. The expression is one of `calc`, on the columns of `measure`, such as "
                 "`mean > 500 and circularity > 0.8`. An object fails a test of a figure that it lacks.")
        .example("filter-objects --min-pixels 30 --not-on-border")
        .parameter(&filter_objects_options::min_pixels, {"min-pixels", "N", "At least N pixels"})
        .parameter(&filter_objects_options::max_pixels, {"max-pixels", "N", "At most N pixels"})
        .parameter(&filter_objects_options::not_on_border, {"not-on-border", "", "No pixel on the border of the image"})
        .optional_text(&filter_objects_options::where, {"where", "EXPRESSION", "A condition on the columns of measure"})
        .check([](const checker& check, const filter_objects_options& options) {
          if (conditions_of(options).empty())
            check.refuse("it needs a condition. For example: filter-objects --min-pixels 30");
          if (options.min_pixels.value_or(0) < 0 ||
              options.max_pixels.value_or(max_array_bytes) < options.min_pixels.value_or(0))
            check.refuse("--min-pixels must be 0 or more, and --max-pixels no less.");
        }),
    describe_object_part<filter_objects_options>("filter-objects", 3).infer(infer_filter).lower(lower_filter));

}  // namespace
}  // namespace tilewave::detail
