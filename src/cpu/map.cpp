// A chain of point steps, over one strip in the L1 cache at a time.

#include "kernels/map.hpp"

#include <numeric>
#include <vector>

#include "cpu/map_bytes.hpp"
#include "cpu/map_directly.hpp"
#include "cpu/map_words.hpp"
#include "cpu/targets.hpp"
#include "formula/chain.hpp"

#define HWY_TARGET_INCLUDE "cpu/map.cpp"
#include <hwy/foreach_target.h>

#include "cpu/halves-inl.hpp"
#include "cpu/interleave-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilewave::detail::HWY_NAMESPACE {

template <class V>
struct to_held_values {
  const std::byte* from;
  V* to;
  i64 count;

  template <class T>
  HWY_NOINLINE void operator()(T) const {
    if constexpr (std::is_same_v<V, float> && std::is_same_v<T, half>) {
      widen_halves(reinterpret_cast<const half*>(from), count, to);
    } else if constexpr (can_read<V, T>) {
      const auto* const source = reinterpret_cast<const T*>(from);
      V* const target = to;
      const i64 end = count;
      TW_VECTOR_LOOP
      for (i64 i = 0; i < end; ++i) target[i] = to_held<V>(source[i]);
    }
  }
};

template <class V>
struct from_held_values {
  const V* from;
  std::byte* to;
  i64 count;

  template <class T>
  HWY_NOINLINE void operator()(T) const {
    if constexpr (std::is_same_v<V, float> && std::is_same_v<T, half>) {
      narrow_to_halves(from, count, reinterpret_cast<half*>(to));
    } else if constexpr (can_hold<V, T>) {
      const V* const source = from;
      auto* const target = reinterpret_cast<T*>(to);
      const i64 end = count;
      TW_VECTOR_LOOP
      for (i64 i = 0; i < end; ++i) target[i] = from_held<T>(source[i]);
    }
  }
};

template <class V>
class strip {
 public:
  using held = V;
  static constexpr int capacity = 512;
  static constexpr int most_channels = std::is_same_v<V, i128> ? 1 : 4;
  static constexpr int block = capacity;
  static constexpr bool is_plain = false;

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): the arrays are written before they are read
  explicit strip(const map_kernel<V>& kernel) : kernel_(kernel) {}

  void run_all() {
    const map_kernel<V>& job = kernel_;
    for (i64 first_run = 0; first_run < job.runs; first_run += job.runs_in_a_plane) {
      plane = job.first_plane + first_run / job.runs_in_a_plane % job.planes;
      for (i64 top = 0; top < job.runs_in_a_plane; top += light_tile_height) {
        const i64 bottom = std::min(top + light_tile_height, job.runs_in_a_plane);
        for (i64 left = 0; left < job.run_length; left += light_tile_width) {
          const i64 right = std::min(left + light_tile_width, job.run_length);
          if (job.has_light) cull(left, right, top, bottom);
          for (row_ = top; row_ < bottom; ++row_) {
            for (offset_ = left; offset_ < right; offset_ += capacity) {
              run_ = first_run + row_;
              count_ = static_cast<int>(std::min<i64>(capacity, right - offset_));
              run_one();
            }
          }
        }
      }
    }
    hwy::FlushStream();
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] static bool holds(int) { return true; }
  auto& open(int channel) { return values[channel]; }
  void close(int) {}
  [[nodiscard]] int bands() const { return kernel_.bands; }
  [[nodiscard]] int band_of(int i) const { return static_cast<int>((offset_ + i) % kernel_.bands); }

  HWY_NOINLINE void load_operand(int which, int channel, V (&into)[capacity]) {
    const typed_pointer& operand = kernel_.operands[which];
    const std::byte* const planes = channel == 0 ? planes_of(operand) : planar_;
    with_type(operand.type, to_held_values<V>{planes + channel * capacity * size_of(operand.type), into, count_});
  }

  HWY_NOINLINE void load_gains(V (&into)[capacity]) const {
    constexpr int group = 128;
    V columns[capacity];
    if (kernel_.bands == 1) {
      const auto left = static_cast<int>(kernel_.first_x + offset_);
      TW_VECTOR_LOOP
      for (int i = 0; i < count_; ++i) columns[i] = static_cast<V>(left + i);
    } else {
      for (int i = 0; i < count_; ++i) columns[i] = column_of(offset_ + i);
    }
    for (int first = 0; first < count_; first += group)
      gains_at(columns + first, std::min(group, count_ - first), into + first);
  }

  alignas(64) V values[most_channels][capacity];
  int channels = 1;
  i64 plane = 0;

 private:
  [[nodiscard]] V column_of(i64 offset) const { return static_cast<V>(kernel_.first_x + offset / kernel_.bands); }

  void cull(i64 left, i64 right, i64 top, i64 bottom) {
    if constexpr (!std::is_same_v<V, i128>) {
      const auto near = kernel_.lights.near(kernel_.first_x + left / kernel_.bands, kernel_.first_y + top);
      const pixel_area<V> tile{column_of(left), column_of(right - 1), static_cast<V>(kernel_.first_y + top),
                               static_cast<V>(kernel_.first_y + bottom - 1)};
      near_.clear();
      for (u32 i = 0; i < near.count; ++i) {
        if (kernel_.lights.spots[near[i]].touches(tile)) near_.push_back(near[i]);
      }
    }
  }

  HWY_INLINE void gains_at(const V* columns, int pixels, V* part) const {
    const light_field<V> field = kernel_.lights;
    const auto row = static_cast<V>(kernel_.first_y + row_);
    const pixel_area<V> area{columns[0], columns[pixels - 1], row, row};
    V high[capacity];
    V low[capacity];
    TW_VECTOR_LOOP
    for (int i = 0; i < pixels; ++i) {
      high[i] = field.ambient;
      low[i] = part[i] = 0;
    }
    u32 group = 0;
    for (const u32 index : near_) {
      const placed_spot<V> spot = field.spots[index];
      if (!spot.touches(area)) continue;
      if (std::exchange(group, index / spots_in_a_group) != index / spots_in_a_group) {
        TW_VECTOR_LOOP
        for (int i = 0; i < pixels; ++i) {
          low[i] += add_with_error(high[i], part[i]);
          part[i] = 0;
        }
      }
      const V down = spot.down(row);
      if (spot.covers(area)) {
        TW_VECTOR_LOOP
        for (int i = 0; i < pixels; ++i) part[i] += spot.brightness;
      } else {
        TW_VECTOR_LOOP
        for (int i = 0; i < pixels; ++i) {
          part[i] = multiply_add(spot.brightness, spot.coverage(spot.squared_distance(spot.across(columns[i]), down)),
                                 part[i]);
        }
      }
    }
    TW_VECTOR_LOOP
    for (int i = 0; i < pixels; ++i) part[i] = field.total(high[i], low[i], part[i]);
  }

  [[nodiscard]] i64 byte_offset(i64 pixel_bytes, i64 gap) const {
    return (run_ * kernel_.run_length + offset_) * pixel_bytes + run_ * gap;
  }

  /// This strip of `source`, with its channels `capacity` elements apart.
  const std::byte* planes_of(const typed_pointer& source) {
    const i64 pixel = size_of(source.type) * kernel_.channels;
    const std::byte* const first = source.data + byte_offset(pixel, source.gap);
    prefetch_ahead(first, count_ * pixel);
    if (kernel_.channels == 1) return first;
    with_width(size_of(source.type), [&]<class T>(T) {
      deinterleave(reinterpret_cast<const T*>(first), kernel_.channels, count_, reinterpret_cast<T*>(planar_),
                   capacity);
    });
    return planar_;
  }

  HWY_NOINLINE void run_one() {
    const map_kernel<V>& job = kernel_;
    channels = job.channels;
    const std::byte* const planes = planes_of(job.input);
    for (int k = 0; k < channels; ++k) {
      with_type(job.input.type, to_held_values<V>{planes + k * capacity * size_of(job.input.type), values[k], count_});
    }

    for (int i = 0; i < job.stage_count; ++i) chain_runner<strip>::run(job.stages[i], *this);

    const i64 width = size_of(job.output_type);
    std::byte* const target = job.output + byte_offset(channels * width, job.output_gap);
    std::byte* const packed = job.bypass_cache ? packed_ : target;
    for (int k = 0; k < channels; ++k) {
      with_type(job.output_type,
                from_held_values<V>{values[k], channels == 1 ? packed : planar_ + k * capacity * width, count_});
    }
    if (channels > 1) {
      with_width(width, [&]<class T>(T) {
        interleave(reinterpret_cast<const T*>(planar_), capacity, channels, count_, reinterpret_cast<T*>(packed));
      });
    }
    if (job.bypass_cache) copy_around_cache(target, packed, count_ * channels * width);
  }

  const map_kernel<V>& kernel_;
  i64 run_ = 0;
  i64 row_ = 0;     ///< In the plane.
  i64 offset_ = 0;  ///< Of the strip in its run.
  int count_ = 0;
  std::vector<u32> near_;
  alignas(64) std::byte planar_[most_channels * capacity * 8];
  alignas(64) std::byte packed_[most_channels * capacity * 8];
};

template <class V>
void map(const map_kernel<V>& kernel) {
  strip<V>(kernel).run_all();
}

}  // namespace tilewave::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilewave::detail {

namespace {

template <class V>
void run_in_strips(const map_kernel<V>& kernel) {
  // No vector unit has 128-bit integers.
  if constexpr (std::is_same_v<V, i128>) {
    HWY_STATIC_DISPATCH(map<V>)(kernel);
  } else {
    TW_DISPATCH(map<V>)(kernel);
  }
}

/// Runs a chain from bytes to bytes on `table`, in place.
template <class V>
void run_on_table(map_kernel<V> kernel, u8 (&table)[256]) {
  kernel.input.data = kernel.output = reinterpret_cast<std::byte*>(table);
  kernel.runs = 1;
  kernel.run_length = std::size(table);
  kernel.bypass_cache = false;
  run_in_strips(kernel);
}

/// A chain from bytes to bytes that looks at one sample at a time is a table.
template <class V>
void tabulate(const map_kernel<V>& kernel, const byte_run& bytes, u8 (&table)[256]) {
  u32 may_move = 0;
  map_kernel<V> trial = kernel;
  for (stage<V>& step : trial.stages) {
    if (step.nodata.has_moved != nullptr) step.nodata.has_moved = &may_move;
  }
  std::iota(std::begin(table), std::end(table), u8{0});
  run_on_table(trial, table);
  if (may_move == 0) return;
  // Only the values that occur may set the chain's own flags.
  u8 present[256];
  std::ranges::fill(present, bytes.from[0]);
  for (i64 i = 0; i < bytes.count; ++i) present[bytes.from[i]] = bytes.from[i];
  run_on_table(kernel, present);
}

}  // namespace

template <class V>
void map_kernel<V>::on_cpu() const {
  if constexpr (!std::is_same_v<V, i128>) {
    if (try_mapping_directly(*this)) return;
  }
  if constexpr (std::is_same_v<V, float>) {
    if (try_mapping_words(*this)) return;
  }
  if (has_gaps()) return run_in_strips(*this);
  const byte_run bytes{reinterpret_cast<const u8*>(input.data), reinterpret_cast<u8*>(output), runs * run_length,
                       bypass_cache};
  if constexpr (std::is_same_v<V, float>) {
    if (stage_count == 1 && starts_by_mixing() && input.type == dtype::u8 && stages[0].rounds.to == rounding::whole &&
        !stages[0].nodata.in_input) {
      return mix_bytes(bytes, stages[0].gray.weights);
    }
  }
  const bool is_table = size_of(input.type) == 1 && size_of(output_type) == 1 && channels == 1 && bands == 1 &&
                        planes == 1 && operand_count == 0 && !has_light;
  if (!is_table || bytes.count < 1024) return run_in_strips(*this);
  u8 table[256];
  tabulate(*this, bytes, table);
  if constexpr (std::is_same_v<V, float>) {
    const stretch_terms<V>& terms = stages[0].stretch.terms;
    if (stages[0].op == point_op::stretch && terms.how == terms.quick)
      return look_up_bytes(bytes, table, static_cast<int>(terms.low), static_cast<int>(terms.range));
  }
  look_up_bytes(bytes, table, 0, 0);
}

template void map_kernel<float>::on_cpu() const;
template void map_kernel<double>::on_cpu() const;
template void map_kernel<i128>::on_cpu() const;

}  // namespace tilewave::detail
#endif
