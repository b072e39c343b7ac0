#pragma once

// What the filters' kernels share. A block has a strip of one sample of a plane, and walks down it a tile at a time. A
// thread reads one column, 16 rows or more at once, so no width or alignment is slower than another.

#include "cuda/common.cuh"
#include "kernels/filter.hpp"

namespace tilewave::detail {

inline constexpr int tile_threads = 256;
inline constexpr int tile_rows = 16;
inline constexpr int tile_pitch = tile_threads + 1;  ///< Odd, so that a column meets no bank twice.

template <class K>
using register_for = std::conditional_t<sizeof(K) == 8, u64, u32>;

/// Samples of the width of `K`, held as reals.
template <class K, class V>
struct real_coding {
  using stored = K;
  using held = V;

  real_coding(const filter_frame& frame, filter_math) : source(frame.source), result(frame.result) {}

  __device__ static V neutral() { return 0; }
  __device__ static V fold(V so_far, V weight, V value) { return multiply_add(weight, value, so_far); }

  template <int N>
  __device__ __forceinline__ void decode(const register_for<K> (&bits)[N], V* values) const {
    const auto as = [&]<class T>(T) {
      if (source.has_nodata) {
        TW_UNROLL
        for (int i = 0; i < N; ++i) values[i] = real_of<V>(cast_bits<T>(K(bits[i])), source.nodata_as<T>());
      } else {
        TW_UNROLL
        for (int i = 0; i < N; ++i) values[i] = real_of<V>(cast_bits<T>(K(bits[i])));
      }
    };
    with_possible_type<sizeof(K)>(source.type, as);
  }

  template <class Function>
  __device__ __forceinline__ void with_encoder(const Function& function) const {
    with_possible_type<0>(result.type, [&]<class T>(T) {
      function([missing = result.missing<T>()](V value) { return sample_of(value, missing); });
    });
  }

  sample_form source;
  sample_form result;

 private:
  /// As `with_type`, but only for types that `V` may hold and, unless it is 0, that have this width.
  template <std::size_t Width, class Function>
  __device__ __forceinline__ static void with_possible_type(dtype type, const Function& function) {
    const auto attempt = [&]<class T>(T, dtype name) {
      if constexpr (may_hold<V, T> && (Width == 0 || sizeof(T) == Width)) {
        if (type != name) return false;
        function(T{});
        return true;
      }
      return false;
    };
    if (attempt(float{}, dtype::f32) || attempt(u16{}, dtype::u16) || attempt(i16{}, dtype::i16) ||
        attempt(double{}, dtype::f64) || attempt(half{}, dtype::f16) || attempt(i8{}, dtype::i8) ||
        attempt(u32{}, dtype::u32) || attempt(i32{}, dtype::i32) || attempt(u64{}, dtype::u64) ||
        attempt(i64{}, dtype::i64) || attempt(bfloat{}, dtype::bf16) || attempt(u8{}, type)) {
      return;
    }
    __builtin_unreachable();
  }
};

/// Samples of the width of `K`, held as keys.
template <class K>
struct key_coding {
  using stored = K;
  using held = register_for<K>;

  key_coding(const filter_frame& frame, filter_math math) : code(frame.source, math == filter_math::falling_keys) {}

  __device__ static held neutral() { return ~held{0}; }
  __device__ static held fold(held so_far, held, held key) { return min(so_far, key); }

  template <int N>
  __device__ __forceinline__ void decode(const held (&bits)[N], held* keys) const {
    if (code.can_miss()) {
      TW_UNROLL
      for (int i = 0; i < N; ++i) keys[i] = code.key_of(K(bits[i]));
    } else {
      TW_UNROLL
      for (int i = 0; i < N; ++i) keys[i] = bits[i] ^ code.flip();
    }
  }

  template <class Function>
  __device__ __forceinline__ void with_encoder(const Function& function) const {
    if (code.can_miss()) return function([&](held key) { return code.bits_of_key(K(key)); });
    function([&](held key) { return K(key ^ code.flip()); });
  }

  key_code<K> code;
};

/// Samples as they are stored.
template <class T>
struct plain_coding {
  using stored = bits_of<T>;
  using held = T;

  template <int N>
  __device__ __forceinline__ void decode(const register_for<stored> (&bits)[N], T* values) const {
    TW_UNROLL
    for (int i = 0; i < N; ++i) values[i] = cast_bits<T>(static_cast<stored>(bits[i]));
  }

  template <class Function>
  __device__ __forceinline__ void with_encoder(const Function& function) const {
    function([](T value) { return value; });
  }
};

/// Calls `function` with the coding for a frame's source. `Keys` says whether `math` can ask for keys.
template <bool Keys, class Function>
void with_coding(const filter_frame& frame, filter_math math, const Function& function) {
  with_width(size_of(frame.source.type), [&]<class K>(K) {
    if constexpr (Keys) {
      if (!is_sum(math)) return function(key_coding<K>(frame, math));
    }
    if constexpr (sizeof(K) <= 4) {
      if (math == filter_math::single_sum) return function(real_coding<K, float>(frame, math));
    }
    function(real_coding<K, double>(frame, math));
  });
}

/// The results of one block.
struct strip {
  filter_plane plane;  ///< At the block's sample.
  i64 left;            ///< These two count from the frame's first result.
  i64 top;
  int columns;
  int rows;

  [[nodiscard]] __device__ std::byte* corner(const filter_frame& frame, int row) const {
    return plane.to + left * frame.across.to_stride + (top + row) * frame.down.to_stride;
  }
};

/// Cuts a frame into strips.
struct strip_grid {
  strip_grid(const filter_frame& frame, int strip_columns, int strip_rows)
      : columns(strip_columns),
        rows(strip_rows),
        across(divide_up(frame.across.count, columns)),
        down(divide_up(frame.down.count, rows)),
        from_width(size_of(frame.source.type)),
        to_width(size_of(frame.result.type)) {}

  /// Strips of up to `most_rows`, but shorter ones if those would leave part of the GPU idle.
  static strip_grid filling(const cuda_launch& on, const filter_frame& frame, int columns, int most_rows,
                            int least_rows = tile_rows) {
    strip_grid grid(frame, columns, most_rows);
    while (grid.rows >= 2 * least_rows && grid.blocks(frame) < 8 * on.limits().multiprocessors) {
      grid = {frame, columns, static_cast<int>(round_up(grid.rows / 2, least_rows))};
    }
    return grid;
  }

  [[nodiscard]] i64 blocks(const filter_frame& frame) const { return frame.planes() * down * across * frame.samples; }

  [[nodiscard]] __device__ __forceinline__ strip of_block(const filter_frame& frame) const {
    i64 number = first_block + blockIdx.x;
    const auto take = [&](i64 count) {
      const i64 rest = number / count;
      const i64 taken = number - rest * count;
      number = rest;
      return taken;
    };
    const i64 sample = take(frame.samples);
    const i64 left = take(across) * columns;
    const i64 top = take(down) * rows;
    filter_plane plane = frame.plane(number);
    plane.from += sample * from_width;
    plane.to += sample * to_width;
    return {plane, left, top, static_cast<int>(std::min<i64>(columns, frame.across.count - left)),
            static_cast<int>(std::min<i64>(rows, frame.down.count - top))};
  }

  /// Enqueues `function` with a block for each strip.
  template <class Kernel, class Coding>
  void run(cuda_launch& on, void (*function)(Kernel, Coding, strip_grid), const Kernel& kernel, const Coding& coding,
           i64 shared_bytes = 0) {
    constexpr i64 largest_grid = i64{1} << 30;
    for (const i64 all = blocks(kernel); first_block < all; first_block += largest_grid) {
      on.run(function, std::min(all - first_block, largest_grid), threads, static_cast<int>(shared_bytes), kernel,
             coding, *this);
    }
  }

  int columns;
  int rows;
  i64 across;
  i64 down;
  i64 from_width;
  i64 to_width;
  i64 first_block = 0;
  int threads = tile_threads;
};

/// Beyond a constant border. A stride may be negative, but no sum of real offsets comes near this.
inline constexpr i64 no_offset = -(i64{1} << 60);

/// The bytes from the source's first sample to `position` along one axis, or `no_offset`.
__device__ __forceinline__ i64 source_offset(const filter_frame& frame, const filter_axis& axis, i64 position) {
  const i64 index = axis.source_index(position, frame.border);
  return index < 0 ? no_offset : index * axis.from_stride;
}

/// Whether a sum of those has no `no_offset` in it.
__device__ __forceinline__ bool is_in_source(i64 offset) { return offset >> 32 > no_offset >> 33; }

/// Whether any thread of this warp is among the block's first `count`.
__device__ __forceinline__ bool warp_is_within(int count) { return static_cast<int>(threadIdx.x & ~31U) < count; }

/// One column of a strip's windows, with the border around it. The threads of a warp read the same rows together.
template <class Coding>
class column_reader {
 public:
  using held = Coding::held;

  /// `depth`, `column` and later the rows count from the corner of the strip's first window.
  __device__ __forceinline__ column_reader(const filter_frame& frame, const Coding& coding, const strip& at, i64 depth,
                                           i64 column)
      : frame_(frame),
        coding_(coding),
        column_(frame.seek(frame.seek(at.plane.from, frame.deep, at.plane.nearest + depth), frame.across,
                           frame.across.first - frame.across.before + at.left + column)),
        top_(frame.down.first - frame.down.before + at.top),
        meets_constant_(__any_sync(whole_warp, column_ == nullptr)) {}

  /// Reads at least `Least` rows, and of the rest of `N` those before `wanted`.
  template <int N, int Least = N>
  __device__ __forceinline__ void read(int row, held* values, int wanted = N) const {
    using K = Coding::stored;
    const filter_axis& down = frame_.down;
    register_for<K> bits[N];
    const i64 index = top_ + row - down.source_first;
    if (!meets_constant_ && index >= 0 && index + wanted <= down.source_count) {
      const std::byte* next = column_ + index * down.from_stride;
      TW_UNROLL
      for (int i = 0; i < N; ++i, next += down.from_stride) {
        bits[i] = i < Least || i < wanted ? __ldg(reinterpret_cast<const K*>(next)) : 0;
      }
    } else {
      // Each thread finds one row for all.
      static_assert(N <= warp_threads);
      const auto found = static_cast<int>(down.source_index(top_ + row + threadIdx.x % warp_threads, frame_.border));
      TW_UNROLL
      for (int i = 0; i < N; ++i) {
        const int place = __shfl_sync(whole_warp, found, i);
        bits[i] = place < 0 || column_ == nullptr
                      ? static_cast<K>(frame_.outside)
                      : __ldg(reinterpret_cast<const K*>(column_ + place * down.from_stride));
      }
    }
    coding_.decode(bits, values);
  }

 private:
  const filter_frame& frame_;
  const Coding& coding_;
  const std::byte* column_;
  i64 top_;
  bool meets_constant_;
};

/// Folds `taps` values from `first` on into `results[0]`, those one further on into `results[1]`, and so on. Each value
/// is read once. With `Sparse`, a weight of zero leaves its value out.
template <class Coding, bool Sparse, class Reader, class V>
__device__ __forceinline__ void fold_windows(const Reader& line, int first, const V* weights, int taps,
                                             V (&results)[tile_rows]) {
  // The Gaussians of sigma 1, 2 and 3 then take one, two and three rounds.
  constexpr int round = 9;
  constexpr int kept = tile_rows - 1;
  V values[kept + round];
  line.template read<kept + round, tile_rows>(first, values, kept + min(taps, round));
  TW_ROLLED
  for (;;) {
    TW_UNROLL
    for (int k = 0; k < round; ++k) {
      if (k >= taps) return;
      const V weight = is_real<V> ? weights[k] : 0;
      if (Sparse && weight == 0) continue;
      TW_UNROLL
      for (int i = 0; i < tile_rows; ++i) results[i] = Coding::fold(results[i], weight, values[i + k]);
    }
    taps -= round;
    if (taps == 0) return;
    first += round;
    if constexpr (is_real<V>) weights += round;
    TW_UNROLL
    for (int i = 0; i < kept; ++i) values[i] = values[i + round];
    line.template read<round, 1>(first + kept, values + kept, min(taps, round));
  }
}

/// Writes the tile that starts at `row` of a strip, once every thread has filled its part.
template <class Coding, class V>
__device__ __forceinline__ void store_tile(const filter_frame& frame, const Coding& coding, const strip& at, int row,
                                           const V* tile) {
  const int rows = min(tile_rows, at.rows - row);
  const int thread = static_cast<int>(threadIdx.x);
  const int y = frame.is_turned ? thread % tile_rows : 0;
  const int x = frame.is_turned ? thread / tile_rows : thread;
  const int count = y >= rows || x >= at.columns ? 0 : frame.is_turned ? (at.columns - x + 15) / 16 : rows;
  const int step = frame.is_turned ? 16 : tile_pitch;
  const i64 stride = frame.is_turned ? 16 * frame.across.to_stride : frame.down.to_stride;
  const V* from = tile + y * tile_pitch + x;
  std::byte* to = at.corner(frame, row + y) + x * frame.across.to_stride;
  __syncthreads();
  coding.with_encoder([&](auto encode) {
#pragma unroll 4
    for (int i = 0; i < count; ++i, from += step, to += stride) {
      *reinterpret_cast<decltype(encode(V{}))*>(to) = encode(*from);
    }
  });
  __syncthreads();
}

/// Writes a thread's results from (`column`, `row`) of a strip down, as far as the strip goes. It is not turned.
template <class Coding, class V, int N>
__device__ __forceinline__ void store_column(const filter_frame& frame, const Coding& coding, const strip& at,
                                             int column, int row, const V (&results)[N]) {
  if (column >= at.columns) return;
  std::byte* const to = at.corner(frame, row) + column * frame.across.to_stride;
  coding.with_encoder([&](auto encode) {
    TW_UNROLL
    for (int i = 0; i < N; ++i) {
      if (row + i < at.rows)
        *reinterpret_cast<decltype(encode(V{}))*>(to + i * frame.down.to_stride) = encode(results[i]);
    }
  });
}

/// Puts a thread's results in its column of the tile.
template <class V>
__device__ __forceinline__ void put_column(V* tile, const V (&results)[tile_rows]) {
  TW_UNROLL
  for (int i = 0; i < tile_rows; ++i) tile[i * tile_pitch + threadIdx.x] = results[i];
}

}  // namespace tilewave::detail
