// Chunks take turns as the squares of a chessboard do, so none changes while a neighbour reads it. One that has changed
// wakes its neighbours.

#include "operations/objects/relax.hpp"

#include <atomic>

#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {
namespace {

enum class chunk_state : u8 { settled, woken, unseen };

class relaxation {
 public:
  relaxation(const relax_kernel& bare, const spool& states, const node& fields)
      : bare_(bare), states_(states), fields_(fields) {}

  void run(context& call, const std::string& name) {
    const job pass{.name = name,
                   .domain = fields_.lengths(),
                   .survey = [this](const shape& extent, demand& need) { survey(extent, need); },
                   .work = [this](lane& on, const box& region) { visit(on, region); }};
    const plan planned = call.make_plan(pass);
    call.depend_on_values();
    if (call.is_dry()) return call.run(pass, planned);
    chunk_ = planned.chunk;
    grid_ = place_of(pass.domain, true);
    chunks_ = std::vector<std::atomic<chunk_state>>(static_cast<std::size_t>(planned.chunks));
    for (i64 number = 0; number < planned.chunks; ++number) wake(grid_.position_of(number), chunk_state::unseen);
    for (; is_due_ != 0; colour_ = (colour_ + 1) % 8) {
      if ((is_due_.fetch_and(~(1U << colour_)) >> colour_ & 1) != 0) call.run(pass, planned);
    }
  }

 private:
  [[nodiscard]] bool is_in_place(location worker) const {
    return states_.contents->memory() != nullptr && is_within_reach(states_.contents->memory()->where, worker);
  }

  [[nodiscard]] i64 progress_bytes(const shape& extent) const {
    return relax_kernel::progress_bytes(relax_kernel::tiles_in(as_voxel(extent), fields_.lengths()[1] > 1).count());
  }

  [[nodiscard]] relax_kernel supply(needs need, const box& region) const {
    relax_kernel kernel = bare_;
    kernel.states = read_around(need, *states_.contents, region);
    kernel.fields = read_around(need, fields_, region);
    kernel.extent = as_voxel(region.extent);
    kernel.work = reinterpret_cast<relax_kernel::progress*>(need.zeros(progress_bytes(region.extent)));
    return kernel;
  }

  void survey(const shape& extent, demand& need) const {
    static_cast<void>(supply(need, whole(extent)));
    if (!is_in_place(need.worker)) states_.output->survey_output(extent, need);
    need.effort.arithmetic += 5 * static_cast<double>(extent.count());
    need.access.prefers_tiles = true;
    need.access.joins_chunks = need.worker.is_gpu();
    need.access.least_chunk = std::min(8 * mib, fields_.count() / 8);
  }

  [[nodiscard]] voxel place_of(shape position, bool rounds_up = false) const {
    for (int axis = 0; axis < 4; ++axis)
      position[axis] = (position[axis] + (rounds_up ? chunk_[axis] - 1 : 0)) / chunk_[axis];
    return as_voxel(position);
  }

  static unsigned colour_of(const voxel& place) {
    return static_cast<unsigned>(place.z % 2 * 4 + place.y % 2 * 2 + place.x % 2);
  }

  std::atomic<chunk_state>& state_at(const voxel& place) {
    return chunks_[static_cast<std::size_t>(((place.volume * grid_.z + place.z) * grid_.y + place.y) * grid_.x +
                                            place.x)];
  }

  void wake(const voxel& place, chunk_state state) {
    chunk_state expected = chunk_state::settled;
    if (state_at(place).compare_exchange_strong(expected, state)) is_due_ |= 1U << colour_of(place);
  }

  void visit(lane& on, const box& region) {
    const voxel place = place_of(region.origin);
    const chunk_state state =
        colour_of(place) == colour_ ? state_at(place).exchange(chunk_state::settled) : chunk_state::settled;
    if (state == chunk_state::settled) return;
    relax_kernel kernel = supply(on, region);
    kernel.starts_at_rim = state == chunk_state::woken;
    relax_kernel::progress done{};
    for (kernel.rounds = 4; kernel.first_round == 0 || done.queued[kernel.first_round % 3] != 0;
         kernel.rounds = std::min(2 * kernel.rounds, 32U)) {
      on.members().check();
      on.launch(kernel);
      done = on.read<relax_kernel::progress>(kernel.work);
      kernel.first_round += kernel.rounds;
    }
    if (done.has_changed == 0) return;
    if (!is_in_place(on.where())) write_back(on, region, kernel.states);
    surroundings{.high = grid_}.for_each_neighbour(place, kernel.is_full, [&](int dz, int dy, int dx) {
      wake({place.volume, place.z + dz, place.y + dy, place.x + dx}, chunk_state::woken);
    });
  }

  void write_back(lane& on, const box& region, const surroundings& states) const {
    const dtype type = states_.contents->type();
    const i64 width = size_of(type);
    const shape strides{states.strides.volume * width, states.strides.z * width, states.strides.y * width, width};
    std::byte* const packed = on.buffer(region.count() * width);
    on.launch(copy_kernel::between(const_view(states.corner, type, region.extent, strides),
                                   const_view(packed, type, region.extent)));
    states_.output->close(on, region, packed);
  }

  relax_kernel bare_;
  const spool& states_;
  const node& fields_;
  shape chunk_;
  voxel grid_;
  std::vector<std::atomic<chunk_state>> chunks_;
  std::atomic<unsigned> is_due_ = 0;  ///< A bit for each colour.
  unsigned colour_ = 0;
};

}  // namespace

node_ptr relaxed(context& call, const std::string& name, relax_rule rule, bool is_full, const node_ptr& states,
                 const node_ptr& fields) {
  const spool room = make_spool(call, states->type(), states->lengths(), fields->survey_whole());
  store(call, *states, *room.output);
  const dtype sized = rule == relax_rule::inherit ? states->type() : fields->type();
  relaxation({.rule = rule, .width = static_cast<int>(size_of(sized)), .is_full = is_full}, room, *fields)
      .run(call, name);
  return room.contents;
}

}  // namespace tilewave::detail
