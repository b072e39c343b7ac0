// A scan forwards and one backwards do most of the work, and a queue does the rest (Vincent, 1993).

#include "kernels/relax.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <utility>

namespace tilewave::detail {
namespace {

/// Of one volume.
template <class Rule>
class relaxer {
 public:
  relaxer(const relax_kernel& kernel, i64 volume)
      : all_(kernel.states),
        fields_all_(kernel.fields),
        extent_(kernel.extent),
        is_deep_(kernel.is_deep()),
        states_(const_cast<state*>(all_.place_of<state>({volume}))),
        fields_(fields_all_.place_of<field>({volume})) {
    surroundings{.low = {0, is_deep_ ? -1 : 0, -1, -1}, .high = {0, is_deep_ ? 2 : 1, 2, 2}}.for_each_neighbour(
        {}, kernel.is_full, [&](int dz, int dy, int dx) {
          ways_.at(count_++) = {
              dz, dy, dx, direction_of(dz, dy, dx), all_.step(dz, dy, dx), fields_all_.step(dz, dy, dx)};
        });
  }

  /// Returns whether any state has changed.
  bool run(bool starts_at_rim) {
    if (starts_at_rim) {
      visit_rim();
    } else {
      scan<true>();
      scan<false>();
    }
    for (; !queue_.empty(); queue_.pop_front()) offer(queue_.front(), 0);
    return has_changed_;
  }

 private:
  using state = Rule::state;
  using field = Rule::field;

  struct pixel {
    i32 z, y, x;
  };

  struct way {
    int dz, dy, dx, direction;
    i64 state_step, field_step;
  };

  [[nodiscard]] state* state_at(const pixel& at) const {
    return states_ + at.z * all_.strides.z + at.y * all_.strides.y + at.x;
  }
  [[nodiscard]] const field* field_at(const pixel& at) const {
    return fields_ + at.z * fields_all_.strides.z + at.y * fields_all_.strides.y + at.x;
  }

  [[nodiscard]] bool is_inner(const pixel& at) const {
    return at.x > 0 && at.x + 1 < extent_.x && at.y > 0 && at.y + 1 < extent_.y &&
           (!is_deep_ || (at.z > 0 && at.z + 1 < extent_.z));
  }

  /// Takes what the neighbours [first, end) offer, and returns whether that changed it.
  [[gnu::always_inline]] bool take(const pixel& at, std::size_t first, std::size_t end) {
    state* const own = state_at(at);
    const field* const own_field = field_at(at);
    const bool has_all = is_inner(at);
    state best = *own;
    for (std::size_t i = first; i < end; ++i) {
      const way& to = ways_[i];
      if (has_all || all_.has({0, at.z, at.y, at.x}, to.dz, to.dy, to.dx))
        best = Rule::improved(best, *own_field, own[to.state_step], own_field[to.field_step], to.direction);
    }
    const bool differs = std::exchange(*own, best) != best;
    has_changed_ |= differs;
    return differs;
  }

  /// To the neighbours from `first` on that lie in the box. Those that change are queued.
  [[gnu::always_inline]] void offer(const pixel at, std::size_t first) {
    state* const own = state_at(at);
    const field* const own_field = field_at(at);
    const bool has_all = is_inner(at);
    for (std::size_t i = first; i < count_; ++i) {
      const way& to = ways_[i];
      if (!has_all && !surroundings{.high = extent_}.has({0, at.z, at.y, at.x}, to.dz, to.dy, to.dx)) continue;
      state& other = own[to.state_step];
      const state better =
          Rule::improved(other, own_field[to.field_step], *own, *own_field, 2 * no_direction - to.direction);
      if (better == other) continue;
      other = better;
      queue_.push_back({at.z + to.dz, at.y + to.dy, at.x + to.dx});
    }
  }

  template <bool Forwards>
  void scan() {
    constexpr i64 block = 16;
    const auto in_turn = [](i64 done, i64 length) { return static_cast<i32>(Forwards ? done : length - 1 - done); };
    for (i64 row = 0; row < extent_.z * extent_.y; ++row) {
      pixel at{in_turn(row / extent_.y, extent_.z), in_turn(row % extent_.y, extent_.y), 0};
      const state* const states = state_at(at);
      const field* const fields = field_at(at);
      for (i64 done = 0; done < extent_.x; done += block) {
        const i64 first = Forwards ? done : extent_.x - done - block;
        if (done + block <= extent_.x && !has_open(states + first, fields + first, block)) continue;
        for (i64 i = done; i < std::min(done + block, extent_.x); ++i) {
          at.x = in_turn(i, extent_.x);
          if (!Rule::is_open(states[at.x], fields[at.x])) continue;
          if (take(at, Forwards ? 0 : count_ / 2, Forwards ? count_ / 2 : count_) && !Forwards) offer(at, count_ / 2);
        }
      }
    }
  }

  [[gnu::always_inline]] static bool has_open(const state* states, const field* fields, i64 count) {
    u32 any = 0;
    for (i64 i = 0; i < count; ++i) any |= Rule::is_open(states[i], fields[i]) ? 1 : 0;
    return any != 0;
  }

  void visit_rim() {
    for (pixel at{}; at.z < extent_.z; ++at.z) {
      for (at.y = 0; at.y < extent_.y; ++at.y) {
        for (at.x = 0; at.x < extent_.x; ++at.x) {
          if (is_inner(at)) at.x = static_cast<i32>(extent_.x - 1);
          if (Rule::is_open(*state_at(at), *field_at(at)) && take(at, 0, count_)) queue_.push_back(at);
        }
      }
    }
  }

  const surroundings all_;
  const surroundings fields_all_;
  const voxel extent_;
  const bool is_deep_;
  state* const states_;
  const field* const fields_;
  std::array<way, 26> ways_{};  ///< In C order.
  std::size_t count_ = 0;
  std::deque<pixel> queue_;
  bool has_changed_ = false;
};

}  // namespace

void relax_kernel::on_cpu() const {
  with_rule([&]<class Rule>(Rule) {
    for (i64 volume = 0; volume < extent.volume; ++volume)
      work->has_changed |= relaxer<Rule>(*this, volume).run(starts_at_rim) ? 1 : 0;
  });
}

}  // namespace tilewave::detail
