#pragma once

// Kernels that add to one table for all objects. Lanes of one device may run them on the same table at once.

#include "formula/object_tally.hpp"
#include "kernels/kernel.hpp"

namespace tilewave::detail {

/// Sets `marks[label - 1]` for each label from 1 to `capacity`, and raises `greatest`. Labels count as unsigned.
struct mark_labels_kernel {
  int width = 4;
  const std::byte* labels = nullptr;
  i64 count = 0;
  u8* marks = nullptr;
  u64 capacity = 0;
  u64* greatest = nullptr;

  TW_FORMULA void mark(u64 label) const {
    if (label - 1 < capacity && atomic_load(marks[label - 1]) == 0) atomic_store(marks[label - 1], u8{1});
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

enum class tally_kind : u8 { shapes, values, spreads, middles };

/// Adds each pixel of a box to its object's tally. Objects count from 1.
struct tally_objects_kernel {
  tally_kind kind = tally_kind::shapes;
  const u32* objects = nullptr;
  i64 count = 0;
  voxel origin;
  voxel extent;
  voxel lengths;  ///< Of the volumes.
  std::byte* tallies = nullptr;

  dtype type = dtype::u8;  ///< One of `tallied_type`, and for spreads one of over 16 bits.
  const std::byte* values = nullptr;
  value_filter filter;

  const std::byte* first_tallies = nullptr;  ///< The values' for spreads, and the shapes for middles.
  const double* means = nullptr;

  static constexpr dtype tallied_type(dtype given) {
    if (given == dtype::boolean || given == dtype::i8) return dtype::i16;
    if (given == dtype::u32 || given == dtype::i32) return dtype::i64;
    return is_float(given) && given != dtype::f64 ? dtype::f32 : given;
  }

  template <class Use>
  void with_gatherer(const Use& use) const {
    if (kind == tally_kind::shapes) return use(shape_gatherer{});
    if (kind == tally_kind::middles)
      return use(middle_gatherer{reinterpret_cast<const shape_tally*>(first_tallies), lengths});
    with_type(type, [&]<class T>(T) {
      if constexpr (tallied_type(dtype_of<T>) == dtype_of<T>) {
        const T* const typed = reinterpret_cast<const T*>(values);
        if (kind == tally_kind::values) return use(value_gatherer<T>{typed, filter});
        if constexpr (sizeof(T) > 2)
          use(spread_gatherer<T>{typed, filter, reinterpret_cast<const value_tally<is_real<T>>*>(first_tallies),
                                 means});
      }
    });
  }

  void on_cpu() const;
  void on_cuda(cuda_launch& on) const;
};

}  // namespace tilewave::detail
