#include <tilewave/pipeline.hpp>

#include "graph/compute.hpp"
#include "graph/program.hpp"
#include "graph/sources.hpp"
#include "graph/tables.hpp"

namespace tilewave {

using namespace detail;

namespace {

program_graph graph_of(value_kind wanted, const program& steps, context& call, const program_run& run) {
  if (steps.gives_table() == (wanted == value_kind::table)) return steps.build(call, run);
  if (wanted == value_kind::image) fail("pipeline: its result is a table, where an image is needed.");
  fail("pipeline: its result is an image, where a table is needed. Add a step that gives one, such as summarize.");
}

/// The format that is named is for the last output alone.
program_run run_on_file(context& call, const std::filesystem::path& input, const run_options& options) {
  program_run run{.input = file_vertex(call, input, options.input), .input_file = input, .saving = options.output};
  run.saving.format.clear();
  return run;
}

}  // namespace

const program& pipeline::held() const {
  static const program empty;
  return program_ ? *program_ : empty;
}

// Copies of a pipeline share their program, so a change makes a new one.
template <class Change>
pipeline& pipeline::changed(Change change) {
  const auto next = std::make_shared<program>(held());
  change(*next);
  program_ = next;
  return *this;
}

pipeline& pipeline::append(const step_use& step) {
  return changed([&](program& next) { next.add(bound_step(step)); });
}

pipeline& pipeline::then(const step_call& step) {
  return changed([&](program& next) { next.add(bound_step(step)); });
}

pipeline& pipeline::with(std::string_view name, const operand& image) {
  return changed([&](program& next) { next.add_input(name, image); });
}

pipeline& pipeline::as(std::string_view name) { return then(step_call{"as", {{"name", std::string(name)}}}); }
pipeline& pipeline::use(const operand& image) { return then(step_call{"use", {{"image", image}}}); }
pipeline& pipeline::save(const std::filesystem::path& file) {
  return then(step_call{"save", {{"file", file.string()}}});
}

std::vector<step_call> pipeline::calls() const {
  std::vector<step_call> listed;
  for (const bound_step& step : held().steps) listed.push_back(step.call());
  return listed;
}

std::vector<named_input> pipeline::inputs() const { return held().inputs; }

std::vector<std::filesystem::path> pipeline::saved_files(const std::filesystem::path& input) const {
  return held().saved_paths(input);
}

std::vector<std::filesystem::path> pipeline::operand_files(const std::filesystem::path& input) const {
  return held().operand_paths(input);
}

image pipeline::operator()(const image_view& input, const executor& on, const write_options& saving) const {
  context call(on);
  const vertex_ptr source = memory_vertex(input);
  program_graph made = graph_of(value_kind::image, held(), call, {.input = source, .saving = saving});
  return detail::compute(call, made.result, *source, std::move(made.saves));
}

image_info pipeline::operator()(const image_view& input, const view& output, const executor& on,
                                const write_options& saving) const {
  const std::vector<bound_step>& steps = held().steps;
  const checker check(steps.size() == 1 ? std::string_view(steps[0].what->description.name) : "pipeline");
  context call(on);
  program_graph made = graph_of(value_kind::image, held(), call,
                                {.input = memory_vertex(input), .saving = saving, .output_type = output.type()});
  return compute_into(call, check, made.result, output, std::move(made.saves));
}

lazy pipeline::operator()(const lazy& input) const {
  context call(header_executor());
  return lazy(graph_of(value_kind::image, held(), call, {.input = input.vertex(), .is_for_later = true}).result);
}

bool pipeline::gives_table() const { return held().gives_table(); }

std::vector<std::string> pipeline::columns(const std::filesystem::path& input, const image_options& options) const {
  context call(header_executor(), true);
  return column_names(*graph_of(value_kind::table, held(), call, run_on_file(call, input, {options})).result);
}

table pipeline::tabulate(const lazy& input, const executor& on, const write_options& saving) const {
  context call(on);
  program_graph made = graph_of(value_kind::table, held(), call, {.input = input.vertex(), .saving = saving});
  return compute_table(call, made.result, std::move(made.saves));
}

table pipeline::tabulate(const std::filesystem::path& input, const run_options& options, const executor& on) const {
  context call(on, options.dry_run);
  program_graph made = graph_of(value_kind::table, held(), call, run_on_file(call, input, options));
  return compute_table(call, made.result, std::move(made.saves));
}

void pipeline::run(const std::filesystem::path& input, const std::filesystem::path& output, const run_options& options,
                   const executor& on) const {
  context call(on, options.dry_run);
  const program_run from_file = run_on_file(call, input, options);
  program_graph made = held().build(call, from_file);
  write_options written = options.output;
  if (written.format.empty() && !output.has_extension() && output.has_filename() &&
      made.result->kind() == value_kind::image)
    written.format = format_of(*from_file.input);
  made.saves.push_back({made.result, output, written});
  write_files(call, std::move(made.saves));
}

}  // namespace tilewave
