#pragma once

#include "engine/node.hpp"

namespace tilewave::detail {

/// The part of `region` that lies in an array of `lengths`.
box clipped(const box& region, const shape& lengths);

/// Takes the one statement of what a box needs: boxes of inputs, scratch memory and tables.
///
/// Made from a lane, it provides each of them. Made from a demand, it counts them and gives null pointers, and the box
/// stands for any box of its extent. So a plan cannot disagree with the work.
class needs {
 public:
  needs(lane& on) : lane_(&on) {}
  needs(demand& total) : total_(&total) {}

  [[nodiscard]] bool is_survey() const { return lane_ == nullptr; }
  [[nodiscard]] location worker() const { return is_survey() ? total_->worker : lane_->where(); }

  /// `region`, which may reach past an array of `lengths`, clipped to it. A survey gets the most that can be left.
  [[nodiscard]] box within(const box& region, const shape& lengths) const {
    return clipped(is_survey() ? whole(region.extent) : region, lengths);
  }

  /// See `node::expose`, `fetch` and `fetch_rows`. An empty box is not computed, and has no memory.
  [[nodiscard]] window read(const node& input, const box& region, int dense_axes) const;
  [[nodiscard]] const std::byte* read(const node& input, const box& region) const {
    return read(input, region, max_rank).data;
  }
  [[nodiscard]] spaced_rows read_rows(const node& input, const box& region, int outer_axes) const;

  /// As `read`, for a box whose size changes with its place. Whole rows and planes may be read where they lie, so a
  /// survey allows for shorter ones too. The rows are the first of the dense axes.
  [[nodiscard]] window read_varying(const node& input, const box& region, int dense_axes) const;

  /// Unset memory for `count` values, and memory that starts as zeros. Null if `count` is 0.
  template <class T = std::byte>
  [[nodiscard]] T* scratch(i64 count) const {
    return reinterpret_cast<T*>(take(count * i64{sizeof(T)}, &lane::buffer));
  }
  template <class T = std::byte>
  [[nodiscard]] T* zeros(i64 count) const {
    return reinterpret_cast<T*>(take(count * i64{sizeof(T)}, &lane::zeros));
  }

  /// A contiguous array that the call has made and every chunk reads. It counts against the budget once a device.
  [[nodiscard]] const std::byte* table(const stored& source) const;

  /// Likewise for one with an entry for each object, which comes on top of the budget.
  template <class T>
  [[nodiscard]] const T* object_table(const stored& source) const {
    return is_survey() ? nullptr : reinterpret_cast<const T*>(lane_->table(source));
  }

 private:
  [[nodiscard]] std::byte* take(i64 bytes, std::byte* (lane::*from_lane)(i64)) const;

  lane* lane_ = nullptr;
  demand* total_ = nullptr;
};

}  // namespace tilewave::detail
