#include "graph/compute.hpp"

#include <deque>

#include "graph/axis_order.hpp"
#include "graph/sources.hpp"
#include "graph/tables.hpp"

namespace tilewave::detail {
namespace {

/// Memory with the caller's order of axes, seen in the vertex's.
const_view in_order_of(const vertex& image, const const_view& given) {
  if (image.given_order.empty()) return given;
  const std::string& axes = image.image().axes;
  return given.permuted(axis_positions(axes_in_order(axes, image.given_order), axes));
}

class new_image final : public output_target {
 public:
  explicit new_image(location where) : where_(where) {}

  const sink& open(context& call, const vertex& image) override {
    info_ = as_given(image);
    samples_ = call.new_array(info_.type, info_.shape, where_);
    return sink_.emplace(stored{in_order_of(image, samples_), where_}, true);
  }

  [[nodiscard]] image result() && { return {samples_, std::move(info_)}; }

 private:
  location where_;
  image_info info_;
  array samples_;
  std::optional<memory_sink> sink_;
};

class callers_array final : public output_target {
 public:
  callers_array(const checker& check, const view& output) : check_(check), output_(output) {}

  void check(const vertex& image) {
    info_ = as_given(image);
    check_.output(output_, info_.type, info_.shape);
    is_checked_ = true;
  }

  const sink& open(context&, const vertex& image) override {
    if (!is_checked_) check(image);
    return sink_.emplace(stored::find(in_order_of(image, output_)));
  }

  [[nodiscard]] image_info info() && { return std::move(info_); }

 private:
  checker check_;
  view output_;
  bool is_checked_ = false;
  image_info info_;
  std::optional<memory_sink> sink_;
};

graph with_result(const saved_files& files, const vertex_ptr& result, output_target* target) {
  std::vector<graph_output> outputs = files.outputs();
  outputs.push_back({result, target});
  return graph(std::move(outputs));
}

void check_overlap(const checker& check, const graph& work, const vertex& result, const const_view& output) {
  for (std::size_t index = 0; index < work.places.size(); ++index) {
    const vertex& source = *work.places[index].source;
    const const_view* const memory = memory_of(source);
    if (memory == nullptr || !may_overlap(*memory, output)) continue;
    const char* const name = &source == &first_source(result) ? "the input" : "an operand";
    if (!work.may_overwrite(index)) check.disjoint(name, *memory, output);
    check.same_or_disjoint(name, *memory, in_order_of(result, output));
  }
}

location home_beside(const vertex& source) {
  const const_view* const memory = memory_of(source);
  const location where = memory != nullptr ? stored::find(*memory).where : location::host();
  return where.is_gpu() ? where : location::host();
}

/// No kernel outlives the new arrays that it writes.
template <class Work>
void run_to_end(context& call, const Work& work) {
  try {
    work();
    call.finish();
  } catch (...) {
    call.abandon();
    throw;
  }
}

}  // namespace

std::vector<image> compute_all(context& call, std::span<const lazy> results) {
  if (results.empty()) return {};
  std::deque<new_image> targets;
  std::vector<graph_output> outputs;
  for (const lazy& result : results)
    outputs.push_back({result.vertex(), &targets.emplace_back(home_beside(first_source(*result.vertex())))});
  graph work(std::move(outputs));
  run_to_end(call, [&] { run_passes(call, work); });
  std::vector<image> made;
  made.reserve(targets.size());
  for (new_image& target : targets) made.push_back(std::move(target).result());
  return made;
}

table compute_table(context& call, const vertex_ptr& result, std::vector<saved_file> saves) {
  std::optional<table> made;
  compute_for(call, result, std::move(saves), [&](const lowered& rows) {
    run_to_end(call, [&] { made = whole_table(call, rows, home_beside(first_source(*result))); });
  });
  return std::move(made).value();
}

image compute(context& call, const vertex_ptr& result, const vertex& beside, std::vector<saved_file> saves) {
  saved_files files(call, std::move(saves));
  const location home = home_beside(beside);
  new_image target(home);
  call.allow_enqueueing_for_new_array(home);
  graph work = with_result(files, result, &target);
  run_to_end(call, [&] { run_passes(call, work); });
  files.publish();
  return std::move(target).result();
}

image_info compute_into(context& call, const checker& check, const vertex_ptr& result, const view& output,
                        std::vector<saved_file> saves) {
  callers_array target(check, output);
  if (!result->has_open_length) target.check(*result);
  saved_files files(call, std::move(saves));
  graph work = with_result(files, result, &target);
  check_overlap(check, work, *result, output);
  call.allow_enqueueing();
  run_passes(call, work);
  call.finish();
  files.publish();
  return std::move(target).info();
}

void write_files(context& call, std::vector<saved_file> saves) {
  saved_files files(call, std::move(saves));
  graph work(files.outputs());
  run_passes(call, work);
  files.publish();
}

void compute_for(context& call, const vertex_ptr& result, std::vector<saved_file> saves,
                 const std::function<void(const lowered&)>& read) {
  saved_files files(call, std::move(saves));
  graph work = with_result(files, result, nullptr);
  read(run_passes(call, work).front());
  files.publish();
}

}  // namespace tilewave::detail
