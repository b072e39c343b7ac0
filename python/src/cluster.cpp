// Calls on the blocks of Dask arrays: see engine/cluster.hpp, and tilewave/dask/_passes.py.

#include <array>

#include "call.hpp"
#include "graph/on_workers.hpp"

namespace tilewave::python {
namespace {

using detail::cluster;
using detail::message;

struct cluster_handle {
  std::shared_ptr<cluster> workers;
};

shape as_shape(nb::handle numbers) {
  shape lengths;
  for (const nb::handle each : numbers) lengths.push_back(nb::cast<std::int64_t>(each));
  return lengths;
}

nb::tuple as_tuple(const shape& lengths) {
  nb::list numbers;
  for (const std::int64_t each : lengths) numbers.append(each);
  return nb::tuple(numbers);
}

message as_message(nb::handle given) {
  const auto bytes = nb::cast<nb::bytes>(given);
  const auto* const first = static_cast<const std::int64_t*>(bytes.data());
  return {first, first + bytes.size() / 8};
}

/// Calls `replay` with a cluster, and `run_pass` for each of its passes.
nb::object lead(call& current) {
  const auto run_pass = [function = current.require("run_pass")](
                            const detail::part_rules& parts, std::optional<dtype> type, const cluster::tracer& trace) {
    const nb::gil_scoped_acquire locked;
    const auto reads = [&trace](nb::handle origin, nb::handle extent) {
      nb::list all;
      for (const auto& [array, region] : trace({as_shape(origin), as_shape(extent)}))
        all.append(nb::make_tuple(array, as_tuple(region.origin), as_tuple(region.extent)));
      return all;
    };
    return as_message(function(as_tuple(parts.domain), type ? to_python(to_string(*type)) : nb::none(),
                               nb::cpp_function(reads), parts.whole_axes, parts.has_last_grid, parts.merges_at_once));
  };
  return current.require("replay")(cluster_handle{std::make_shared<cluster>(*current.integer("inputs"), run_pass)});
}

/// Calls `replay` with a worker's cluster, and returns the task's bytes or its block.
nb::object work(call& current) {
  detail::cluster_task task;
  for (const nb::handle record : current.require("earlier"))
    task.earlier.push_back({as_shape(record[0]), as_message(record[1])});
  if (const nb::handle part = current.find("part")) task.part = {as_shape(part[0]), as_shape(part[1])};
  for (const nb::handle each : current.require("messages")) task.messages.push_back(as_message(each));
  for (const nb::handle piece : current.require("pieces")) {
    nb::dict holder;
    holder["a block"] = piece[2];
    arguments given("dask", holder);
    const const_view samples = current.input(given, "a block");
    task.pieces.push_back({{nb::cast<std::int64_t>(piece[0]), {as_shape(piece[1]), samples.shape()}}, samples});
  }
  const auto workers = std::make_shared<cluster>(*current.integer("inputs"), std::move(task));
  const nb::handle replay = current.require("replay");
  // The replay knows nothing of the blocks' stream, so this waits for it.
  current.write([](const executor&) {});
  replay(cluster_handle{workers});
  if (workers->block()) return current.wrap(*workers->block());
  return nb::bytes(workers->found().data(), 8 * workers->found().size());
}

const std::shared_ptr<cluster>& workers_in(call& current) {
  return nb::cast<const cluster_handle&>(current.require("workers")).workers;
}

nb::object input_of_workers(call& current) {
  const auto& like = nb::cast<const lazy_image&>(current.require("image").attr("_held"));
  return current.wrap(detail::input_of(workers_in(current), *current.integer("number"), like.value));
}

nb::object left_on_workers(call& current) {
  const lazy& given = current.lazy_input(current.require("image")).value;
  const lazy image = current.flag("is_bare") ? for_bare_array(given) : given;
  cluster& workers = *workers_in(current);
  return current.write([&](const executor& on) { detail::leave_on_workers(workers, image, on); });
}

}  // namespace

std::span<const binding> cluster_bindings(nb::module_& module) {
  const nb::class_<cluster_handle> handle(module, "Cluster");
  const nb::exception<detail::task_is_done> done(module, "TaskIsDone", PyExc_BaseException);
  static constexpr auto all = std::to_array<binding>(
      {{"lead", lead}, {"work", work}, {"input_of_workers", input_of_workers}, {"leave_on_workers", left_on_workers}});
  return all;
}

}  // namespace tilewave::python
