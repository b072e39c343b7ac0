#pragma once

// A call whose inputs lie in blocks on other machines.
//
// Every machine builds the same graph and lowers it, and so meets the same passes in the same order. At each, the
// leader has others run its parts. A worker is given what the earlier passes have found, replays the call up to its own
// pass, runs one part, and stops. Whoever schedules that is no business of the library's.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/context.hpp"
#include "engine/node.hpp"

namespace tilewave::detail {

/// What passes between the machines, besides blocks.
using message = std::vector<i64>;

/// How a pass may be cut into parts, which are the boxes of a grid.
struct part_rules {
  std::string name;
  shape domain;

  /// Asks a lane for all that a part reads. The lane runs nothing.
  std::function<void(lane&, const box&)> trace;

  unsigned whole_axes = 0;      ///< A bit for each axis that no part may cut.
  bool has_last_grid = false;   ///< The parts are those of the pass before.
  bool merges_at_once = false;  ///< One merge must get the messages of all parts.
};

/// A pass whose parts each give a message. Within a part, the call runs its passes as it does on one machine.
struct gather_job {
  part_rules parts;
  std::function<message(const box&)> summarise;
  std::function<message(const std::vector<message>&)> merge;
};

/// A pass whose parts are the blocks of a new array, which stays on the workers.
struct stage_job {
  part_rules parts;
  dtype type = dtype::u8;
  std::function<node_ptr(const box&)> make;
};

/// Some elements of an array. The inputs count from 0, and then each pass takes a number.
struct array_part {
  i64 array = 0;
  box region;
};

/// What a pass has left for the later ones.
struct pass_record {
  shape domain;
  message found;
};

/// A worker's order.
struct cluster_task {
  std::vector<pass_record> earlier;
  std::optional<box> part;  ///< Without one, it merges `messages`.
  std::vector<message> messages;
  std::vector<std::pair<array_part, const_view>> pieces;  ///< They do not overlap.
};

/// Ends a worker's replay.
struct task_is_done : std::exception {};

class cluster : public std::enable_shared_from_this<cluster> {
 public:
  using tracer = std::function<std::vector<array_part>(const box&)>;

  /// Has a pass run. A stage has a type, and finds nothing.
  using leader = std::function<message(const part_rules&, std::optional<dtype>, const tracer&)>;

  cluster(i64 inputs, leader lead) : inputs_(inputs), lead_(std::move(lead)) {}
  cluster(i64 inputs, cluster_task task) : inputs_(inputs), task_(std::move(task)) {}

  /// An input, or the result of a stage.
  node_ptr source(i64 number, dtype type, const shape& lengths);

  message gather(context& call, const gather_job& work);
  node_ptr stage(context& call, const stage_job& work);

  [[nodiscard]] bool is_worker() const { return !lead_; }

  /// After `task_is_done`, one of these is the task's result.
  [[nodiscard]] const message& found() const { return found_; }
  [[nodiscard]] const std::optional<array>& block() const { return block_; }

 private:
  class source_node;

  struct piece {
    box region;
    node_ptr samples;
  };

  message lead(const part_rules& parts, std::optional<dtype> type);

  /// Null if this is the task's own pass, which from then on runs as on one machine.
  const message* replay(context& call, const part_rules& parts);

  i64 inputs_;
  leader lead_;
  cluster_task task_;
  std::size_t passes_ = 0;
  std::vector<array_part>* traced_ = nullptr;
  std::optional<std::map<i64, std::vector<piece>>> pieces_;  ///< While a part runs.
  message found_;
  std::optional<array> block_;
};

/// Whether a pass over it must go through `call.workers()`.
inline bool is_on_workers(const context& call, const node& input) {
  return call.workers() != nullptr && input.survey_whole().data.is_on_workers;
}

[[noreturn]] void refuse_whole_on_workers(std::string_view pass);

}  // namespace tilewave::detail
