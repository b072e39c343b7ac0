#include "graph/schedule.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "core/image.hpp"
#include "engine/cluster.hpp"
#include "engine/delivery.hpp"
#include "engine/spool.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {
namespace {

/// The vertex itself or, once a length that was open is known, one that has been checked against it.
vertex_ptr with_actual_inputs(const vertex_ptr& planned, std::span<const lowered> inputs) {
  if (std::ranges::equal(planned->inputs, inputs, {}, {}, &lowered::source)) return planned;
  std::vector<vertex_ptr> actual;
  for (const lowered& input : inputs) actual.push_back(input.source);
  return make_vertex(*planned->what, planned->options, std::move(actual));
}

lowered lower(context& call, const vertex_ptr& planned, std::span<const lowered> inputs) {
  lowered result{with_actual_inputs(planned, inputs), {}};
  const operation& what = *planned->what;
  for (const std::string& note : result.source->notes) call.note(note);
  result.made = what.lower({call, checker(what.description.name), *result.source, inputs});
  if (!what.has_open_length) return result;
  const auto closed = std::make_shared<vertex>(*result.source);
  std::get<image_info>(closed->info).shape = std::get<node_ptr>(result.made)->lengths();
  closed->has_open_length = false;
  result.source = closed;
  return result;
}

/// The shared values that a node of a frame reads, by their places, and so upstream first.
class part_list {
 public:
  /// Returns what the readers of `source` use in its place.
  node_ptr add(std::size_t index, const node_ptr& source, const image_info& image, const reader_frame& reader) {
    const int samples = axis_of(image, 's');
    const auto part = std::make_shared<shared_part>(
        shared_part{source, reader.before, reader.after, samples < 0 ? 0 : 1U << static_cast<unsigned>(samples)});
    node_ptr view = shared_view(part);
    parts_[index] = {part, view};
    return view;
  }

  void merge(part_list other) { parts_.merge(other.parts_); }

  /// Those that something still reads: a step that needed random access has taken a copy instead.
  [[nodiscard]] std::vector<std::shared_ptr<shared_part>> in_use() const {
    std::vector<std::shared_ptr<shared_part>> used;
    for (const auto& [index, entry] : parts_) {
      if (!entry.second.expired()) used.push_back(entry.first);
    }
    return used;
  }

 private:
  std::map<std::size_t, std::pair<std::shared_ptr<shared_part>, std::weak_ptr<const node>>> parts_;
};

/// A value as one frame reads it.
struct offer {
  lowered value;
  part_list parts{};
  double wasted = 0;  ///< See `rereading`.
};

struct pending_output {
  output_target* target;
  lowered value;
};

/// Writes images with the same pixels in one pass, and with them `copy` if there is one.
void deliver(context& call, std::span<const pending_output> outputs, shared_parts parts,
             std::optional<delivery> copy = std::nullopt) {
  std::vector<delivery> together;
  std::string label;
  for (const pending_output& output : outputs) {
    together.push_back({std::get<node_ptr>(output.value.made), &output.target->open(call, *output.value.source)});
    if (label.empty()) label = output.target->label();
  }
  if (copy) together.push_back(*std::move(copy));
  store_together(call, together, parts, join_labels(label, together.size() > outputs.size() ? "keep" : ""));
  for (const pending_output& output : outputs) output.target->finish();
}

class scheduler {
 public:
  scheduler(context& call, graph& work) : call_(call), graph_(work), is_written_(work.outputs.size()) {
    const bool has_workers =
        std::ranges::any_of(work.places, [](const graph_place& each) { return is_cluster_input(*each.source); });
    work.find_frames(has_workers ? 256 * mib : call.host_budget() / 8);
  }

  std::vector<lowered> run() {
    for (std::size_t index = 0; index < graph_.places.size(); ++index) visit(index);
    std::vector<lowered> handed_back;
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const graph_output& output = graph_.outputs[i];
      const auto later = std::span(graph_.outputs).subspan(i + 1);
      if (output.target == nullptr) {
        handed_back.push_back(take(output.place, output.frame).value);
      } else if (output.value->kind() == value_kind::table) {
        output.target->take(call_, take(output.place, output.frame).value);
      } else if (std::ranges::count(later, output.frame, &graph_output::frame) == 0) {
        write_frame(output.frame);
      }
    }
    return handed_back;
  }

 private:
  struct offer_entry {
    offer given;
    int uses_left;
  };

  /// After its last use the scheduler lets go of a value, so that what was kept for it can be freed.
  offer take(std::size_t index, int frame) {
    const auto found = offers_.find({index, frame});
    if (--found->second.uses_left > 0) return found->second.given;
    return std::move(offers_.extract(found).mapped().given);
  }

  offer lower_place(const graph_place& current) {
    offer result;
    std::vector<lowered> inputs;
    for (std::size_t port = 0; port < current.inputs.size(); ++port) {
      offer input = take(current.inputs[port], current.input_frames[port]);
      result.parts.merge(std::move(input.parts));
      result.wasted = std::max(result.wasted, input.wasted);
      inputs.push_back(std::move(input.value));
    }
    result.value = lower(call_, current.source, inputs);
    return result;
  }

  void visit(std::size_t index) {
    graph_place& current = graph_.places[index];
    offer made = lower_place(current);
    node_ptr* const samples = std::get_if<node_ptr>(&made.value.made);
    if (samples == nullptr) made = {.value = std::move(made.value)};
    if (samples != nullptr) keep_or_enclose(index, made, *samples);
    for (const reader_frame& reader : current.readers) {
      if (reader.uses == 0) continue;
      offer given = made;
      if (samples != nullptr && reader.uses > 1)
        given.value.made = given.parts.add(index, *samples, made.value.source->image(), reader);
      offers_.emplace(std::pair(index, reader.frame), offer_entry{std::move(given), reader.uses});
    }
  }

  /// Keeps an image if that is needed or pays. At the end of a frame, it then stands by itself either way.
  void keep_or_enclose(std::size_t index, offer& made, node_ptr& samples) {
    const graph_place& current = graph_.places[index];
    if (current.uses == 1 && !current.ends_frame) return;
    const node_ptr enclosed = sharing(samples, made.parts.in_use());
    if (is_on_workers(call_, *enclosed)) return stage_or_enclose(current, made, samples, enclosed);
    const std::optional<spool> room = room_for(current, enclosed, made);
    if (!room && !current.ends_frame) return;
    if (room) keep(index, made.value.source, enclosed, *room);
    samples = room ? room->contents : enclosed;
    made.parts = {};
    if (room) made.wasted = 0;
  }

  /// All machines must decide alike, so neither a budget nor a cost has a say.
  void stage_or_enclose(const graph_place& current, offer& made, node_ptr& samples, const node_ptr& enclosed) {
    int passes = 0;
    for (const reader_frame& reader : current.readers) passes += reader.passes;
    const bool is_kept = passes > 1 || current.must_be_kept;
    if (!is_kept && !current.ends_frame) return;
    samples = is_kept ? spooled(call_, enclosed) : enclosed;
    made.parts = {};
  }

  std::optional<spool> room_for(const graph_place& current, const node_ptr& samples, offer& made) {
    rereading use{.passes = 0, .later_passes = current.later_passes, .wasted = made.wasted};
    for (const reader_frame& reader : current.readers) use.passes += reader.passes;
    if (current.uses == 1 && use.passes == 1 && !current.must_be_kept) return std::nullopt;
    const demand whole = samples->survey_whole();
    if (samples->memory() == nullptr && (current.must_be_kept || cannot_be_lent(current, whole, made)))
      return make_spool(call_, samples->type(), samples->lengths(), whole);
    if (use.passes == 1) return std::nullopt;
    std::optional<spool> room = room_to_keep(call_, samples, use);
    made.wasted = use.wasted;
    return room;
  }

  /// Whether windows read it that would each take a copy of their own, or read a stream twice.
  static bool cannot_be_lent(const graph_place& current, const demand& whole, const offer& made) {
    const auto has_margin = [](const reader_frame& reader, int axis) {
      return axis >= 0 && axis < reader.before.rank() && reader.before[axis] + reader.after[axis] > 0;
    };
    const image_info& image = made.value.source->image();
    return std::ranges::any_of(current.readers, [&](const reader_frame& reader) {
      const bool in_depth = has_margin(reader, axis_of(image, 'z'));
      const bool has_window = reader.before.rank() > 0;
      return reader.uses > 1 && (whole.access.reads_once ? has_window : whole.access.decodes_blocks && in_depth);
    });
  }

  /// The pass that fills `room` also writes the outputs that are this very image.
  void keep(std::size_t index, const vertex_ptr& source, const node_ptr& samples, const spool& room) {
    std::vector<output_target*> targets;
    for (std::size_t i = 0; i + 1 < graph_.outputs.size(); ++i) {
      const graph_output& output = graph_.outputs[i];
      if (output.place != index || output.target == nullptr) continue;
      targets.push_back(output.target);
      is_written_[i] = true;
      --std::ranges::find(graph_.places[index].readers, output.frame, &reader_frame::frame)->uses;
    }
    part_list parts;
    const node_ptr once = targets.empty() ? samples : parts.add(index, samples, source->image(), {});
    std::vector<pending_output> outputs;
    for (output_target* target : targets) outputs.push_back({target, {source, once}});
    deliver(call_, outputs, parts.in_use(), delivery{once, room.output.get()});
  }

  void write_frame(int frame) {
    std::vector<pending_output> outputs;
    part_list parts;
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const graph_output& output = graph_.outputs[i];
      if (output.frame != frame || is_written_[i]) continue;
      offer given = take(output.place, frame);
      parts.merge(std::move(given.parts));
      outputs.push_back({output.target, std::move(given.value)});
    }
    if (!outputs.empty()) deliver(call_, outputs, parts.in_use());
  }

  context& call_;
  graph& graph_;
  std::map<std::pair<std::size_t, int>, offer_entry> offers_;
  std::vector<bool> is_written_;
};

/// A tree has nothing to decide, and small calls should not pay for deciding.
lowered lower_tree(context& call, const vertex_ptr& root) {
  std::vector<lowered> inputs;
  inputs.reserve(root->inputs.size());
  for (const vertex_ptr& input : root->inputs) inputs.push_back(lower_tree(call, input));
  return lower(call, root, inputs);
}

/// Takes an image in a dry call, as memory on the host would.
class no_target final : public output_target {
 public:
  const sink& open(context& call, const vertex& image) override {
    return sink_.emplace(call.allocate(image.image().type, image.image().shape, location::host()));
  }

 private:
  std::optional<memory_sink> sink_;
};

std::vector<lowered> run_graph(context& call, graph& work) {
  if (!work.is_tree()) return scheduler(call, work).run();
  const pending_output only{work.outputs[0].target, lower_tree(call, work.outputs[0].value)};
  if (only.target == nullptr) return {only.value};
  if (only.value.source->kind() == value_kind::table) {
    only.target->take(call, only.value);
    return {};
  }
  const delivery alone{std::get<node_ptr>(only.value.made), &only.target->open(call, *only.value.source)};
  store_together(call, {&alone, 1}, {}, std::string(only.target->label()));
  only.target->finish();
  return {};
}

}  // namespace

std::vector<lowered> run_passes(context& call, graph& work) {
  const std::function<void(context&)> all_passes = [&work](context& trial) {
    if (std::ranges::any_of(work.places, [](const graph_place& each) { return is_cluster_input(*each.source); }))
      return;
    std::deque<no_target> targets;
    std::vector<graph_output> outputs;
    for (const graph_output& output : work.outputs) outputs.push_back({output.value, &targets.emplace_back()});
    graph again(std::move(outputs));
    run_graph(trial, again);
  };
  const auto foresight = call.foresee_with(all_passes);
  return run_graph(call, work);
}

}  // namespace tilewave::detail
