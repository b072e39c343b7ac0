#include "engine/spool.hpp"

#include <cmath>

#include <tilewave/error.hpp>

#include "core/host.hpp"
#include "engine/across.hpp"
#include "engine/read_runs.hpp"
#include "io/files/spool.hpp"

namespace tilewave::detail {
namespace {

/// Both ends of a temporary file.
class file_spool final : public node, public sink {
 public:
  file_spool(dtype type, const shape& lengths, std::shared_ptr<spool_file> file)
      : node(type, lengths), file_(std::move(file)) {}

  [[nodiscard]] node_ptr with_lengths(const shape& lengths) const override {
    return std::make_shared<file_spool>(type(), lengths, file_);
  }

  void compute(lane& on, const box& region, std::byte* into) const override {
    const i64 width = size_of(type());
    on.bring(type(), region, into, [&](const box& part, std::byte* host) {
      read_runs(type(), lengths(), part, host,
                [&](i64 first, i64 count, std::byte* to) { file_->read(first * width, count * width, to); });
    });
  }

  std::byte* open(lane& on, const box& region) const override { return on.buffer(bytes_in(region.extent)); }

  void close(lane& on, const box& region, const std::byte* written) const override {
    const i64 width = size_of(type());
    on.send(type(), region, written, [&](const box& part, const std::byte* host) {
      for_each_run(part, lengths(), [&](i64 first, i64 count) {
        file_->write(first * width, count * width, std::exchange(host, host + count * width));
      });
    });
  }

  void survey(const shape& extent, demand& need) const override {
    need.touch_file(bytes_in(extent), lengths(), 1);
    need.effort.seeking += seeking_time(type(), lengths(), extent);
  }

  void survey_output(const shape& extent, demand& need) const override {
    need.memory.add_buffer(bytes_in(extent));
    need.touch_file(bytes_in(extent), lengths(), 1);
    need.effort.seeking += scattering_time(lengths(), extent);
  }

 private:
  std::shared_ptr<spool_file> file_;  ///< Null in a dry run.
};

/// The GPU on which a pass with this demand runs, if it runs on exactly one.
std::optional<location> single_gpu(const context& call, const demand& upstream) {
  const std::vector<int> gpus = call.choose_gpus(upstream);
  return gpus.size() == 1 ? std::optional(location::on_gpu(gpus[0])) : std::nullopt;
}

std::optional<spool> memory_spool(context& call, dtype type, const shape& lengths, location where) {
  const std::shared_ptr<void> share = call.reserve(lengths.count() * size_of(type), where);
  if (!share) return std::nullopt;
  const temporary memory = call.allocate(type, lengths, where);
  const auto owner = std::make_shared<std::pair<std::shared_ptr<void>, std::shared_ptr<void>>>(memory.owner, share);
  return spool{std::make_shared<memory_sink>(memory), memory_node(memory, owner)};
}

node_ptr filled_spool(context& call, const spool& room, const node& input) {
  store(call, input, *room.output, "keep");
  return room.contents;
}

/// How a pass that only reads it would be cut. Nothing if the budget is too small for that.
std::optional<plan> plan_to_read(context& call, const node& input) {
  try {
    return call.make_plan({.name = input.label(),
                           .domain = input.lengths(),
                           .survey = [&](const shape& extent, demand& need) { input.survey_fetch(extent, need); }});
  } catch (const out_of_memory&) {
    return std::nullopt;
  }
}

/// On one core.
double total_time(const plan& pass) { return pass.one_chunk.effort.time() * static_cast<double>(pass.chunks); }

/// Whether chunks that are runs in C order would together take several times as long as tiles do.
bool is_dear_in_order(context& call, const node_ptr& input, const demand& whole) {
  if (!whole.access.prefers_tiles || input->memory() != nullptr || input->count() == 0) return false;
  const std::optional<plan> runs = plan_to_read(call, *flattened(input));
  return !runs || total_time(*runs) > 5 * whole.effort.time();
}

// Nanoseconds a byte on one core.
constexpr double decoding_time = 0.3;
constexpr double keeping_time = 0.2;        ///< In memory.
constexpr double spilling_time = 0.4;       ///< In a file that stays in the page cache, or across a GPU's link.
constexpr double slow_spilling_time = 1.5;  ///< In one that reaches the disk.

/// What computing it takes beyond reading a copy.
double excess_time(const demand& whole, double bytes) {
  const double decoding = whole.access.decodes_blocks ? decoding_time * static_cast<double>(whole.effort.traffic) : 0;
  return std::max(whole.effort.time() + decoding - bytes / core_bandwidth, 0.0);
}

/// How many times as fast as one core the CPU computes it. A small budget leaves few lanes, and chunks with much halo.
double cpu_speed(context& call, const node& input, const demand& whole) {
  const std::optional<plan> pass = plan_to_read(call, input);
  return pass ? std::sqrt(pass->lanes) * std::min(whole.effort.time() / total_time(*pass), 1.0) : 1;
}

/// Whether so much of one core's time is worth a spool that is not in the worker's memory. Workers compute many times
/// as fast as one core, but do not spill so.
bool is_worth_spilling(context& call, const node& input, const demand& whole, double time, i64 bytes) {
  // A spool on the host would make the caller wait.
  const double gpu_speed = call.may_enqueue() ? 2400 : 300;
  const double speed = call.choose_gpus(whole).empty() ? cpu_speed(call, input, whole) : gpu_speed;
  const double cost = static_cast<double>(bytes) * (bytes > usable_memory() / 4 ? slow_spilling_time : spilling_time);
  const bool shrinks_a_file = whole.data.has_files && whole.effort.traffic > 4 * bytes;
  return (shrinks_a_file || time / speed > cost) && spool_room() > 2 * bytes;
}

}  // namespace

spool make_spool(context& call, dtype type, const shape& lengths, const demand& upstream) {
  check_size(lengths, type);
  // It would lie on the client, and on every worker.
  if (upstream.data.is_on_workers && lengths.count() * size_of(type) > 256 * mib) refuse_whole_on_workers("");
  if (const std::optional<location> where = single_gpu(call, upstream)) {
    if (std::optional<spool> room = memory_spool(call, type, lengths, *where)) return *room;
  }
  if (std::optional<spool> room = memory_spool(call, type, lengths, location::host())) return *room;
  const auto file = std::make_shared<file_spool>(
      type, lengths, call.is_dry() ? nullptr : std::make_shared<spool_file>(lengths.count() * size_of(type)));
  return {file, file};
}

node_ptr spooled(context& call, const node_ptr& input) {
  if (is_on_workers(call, *input)) return input->label().empty() ? input : staged(call, input);
  return filled_spool(call, make_spool(call, input->type(), input->lengths(), input->survey_whole()), *input);
}

std::optional<spool> room_to_keep(context& call, const node_ptr& input, rereading& use) {
  const demand whole = input->survey_whole();
  const dtype type = input->type();
  const shape& lengths = input->lengths();
  if (whole.access.reads_once || is_dear_in_order(call, input, whole)) return make_spool(call, type, lengths, whole);

  const i64 bytes = input->bytes_in(lengths);
  const double excess = input->memory() != nullptr ? 0 : excess_time(whole, static_cast<double>(bytes));
  use.wasted += excess * (use.passes - 1);
  const double gain = std::min(use.wasted, excess * (use.later_passes - 1));
  const bool is_dear = gain > keeping_time * static_cast<double>(bytes);
  const std::optional<location> worker = single_gpu(call, whole);
  std::optional<spool> room;
  if (worker && (is_dear || !whole.data.gpu)) room = memory_spool(call, type, lengths, *worker);
  if (!room && is_dear && !whole.data.gpu) room = memory_spool(call, type, lengths, location::host());
  if (!room && is_dear && is_worth_spilling(call, *input, whole, gain, bytes))
    room = make_spool(call, type, lengths, whole);
  return room;
}

node_ptr for_rereading(context& call, const node_ptr& input, double passes) {
  if (is_on_workers(call, *input)) return spooled(call, input);
  rereading use{passes, passes};
  const std::optional<spool> room = room_to_keep(call, input, use);
  return room ? filled_spool(call, *room, *input) : input;
}

node_ptr for_reading_in_order(context& call, const node_ptr& input) {
  if (is_on_workers(call, *input)) return input->survey_whole().access.prefers_tiles ? spooled(call, input) : input;
  return input->memory() == nullptr && is_dear_in_order(call, input, input->survey_whole()) ? spooled(call, input)
                                                                                            : input;
}

node_ptr for_random_access(context& call, const node_ptr& input, bool in_rows) {
  const demand whole = input->survey_whole();
  return whole.access.reads_once || (whole.access.decodes_blocks && !in_rows) ? spooled(call, input) : input;
}

}  // namespace tilewave::detail
