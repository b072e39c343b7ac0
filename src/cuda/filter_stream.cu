// Small sums, whose side is a constant. A thread has four neighbouring columns, and all that a window needs of the rows
// above is in its registers. So each sample is loaded and converted once, and nearly every instruction is a term.

#include "cuda/filter_stream.hpp"

#include "cuda/filter_tile.cuh"

namespace tilewave::detail {
namespace {

constexpr int quad = 4;        ///< Columns of a thread.
constexpr int batch_rows = 4;  ///< Rows between two barriers, and in flight from memory.
constexpr int stream_threads = 128;
constexpr int stream_rows = 256;  ///< Of a strip, at most.

using batch = float[batch_rows][quad];

/// Columns at each side of a strip that give no result. They are whole quads, which keeps results aligned as inputs
/// are.
constexpr int margin_for(int side) { return (side / 2 + quad - 1) / quad * quad; }

/// f32, or an integer of one or two bytes.
struct stream_type {
  static bool fits(const sample_form& form) {
    constexpr dtype types[] = {dtype::f32, dtype::u16, dtype::i16, dtype::u8, dtype::i8};
    return !form.has_nodata && std::ranges::count(types, form.type) > 0;
  }

  explicit stream_type(dtype type) : width(static_cast<int>(size_of(type))) {
    with_type(type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T> && sizeof(T) <= 2) {
        lowest = std::numeric_limits<T>::lowest();
        highest = std::numeric_limits<T>::max();
        signs = key_bias<T>;
      }
    });
  }

  template <class Function>
  __device__ __forceinline__ void with_bits(const Function& function) const {
    width == 1 ? function(u8{}) : width == 2 ? function(u16{}) : function(u32{});
  }

  [[nodiscard]] __device__ __forceinline__ bool are_quads_aligned(const std::byte* first, i64 stride) const {
    return ((reinterpret_cast<std::intptr_t>(first) | stride) & (quad * width - 1)) == 0;
  }

  /// Sample `index` of a word. An integer is made the last bits of a float above 2^23, which is quicker than
  /// converting.
  template <class K>
  [[nodiscard]] __device__ __forceinline__ float value_in(u32 word, int index) const {
    if constexpr (sizeof(K) == 4) return __uint_as_float(word);
    const u32 selector = sizeof(K) == 1 ? 0x7440 + index : 0x7410 + 0x22 * index;
    return __uint_as_float(__byte_perm(word ^ signs, __float_as_uint(0x1p23F), selector)) - (0x1p23F - lowest);
  }

  /// The last bits of the word are the sample.
  template <class K>
  [[nodiscard]] __device__ __forceinline__ u32 word_of(float value) const {
    return __float_as_uint(sizeof(K) == 4 ? canonical(value) : clamped(value, lowest, highest) + rounding_shift<float>);
  }

  int width;
  float lowest = 0;
  float highest = 0;
  u32 signs = 0;
};

template <int Weights>
struct stream_terms {
  stream_type source;
  stream_type result;
  float weights[Weights];
};

/// Sums down each column and then across. A row adds its term to each of the unfinished sums above it.
template <int Side>
struct separable_window {
  static constexpr int side = Side;
  static constexpr int weight_count = 2 * Side;
  static constexpr bool keeps_whole_rows = false;
  static constexpr int blocks = Side <= 5 ? 5 : Side <= 13 ? 4 : Side <= 21 ? 3 : 2;

  __device__ __forceinline__ void down(const float* weights, float (&row)[quad]) {
    TW_UNROLL
    for (int i = 0; i < quad; ++i) {
      const float value = row[i];
      row[i] = multiply_add(weights[Side - 1], value, unfinished[Side - 2][i]);
      TW_UNROLL
      for (int k = Side - 2; k >= 0; --k)
        unfinished[k][i] = multiply_add(weights[k], value, k > 0 ? unfinished[k - 1][i] : 0);
    }
  }

  __device__ __forceinline__ void across(const float* weights, const float* line, float (&results)[quad]) {
    TW_UNROLL
    for (int k = 0; k < Side; ++k) {
      TW_UNROLL
      for (int i = 0; i < quad; ++i) results[i] = multiply_add(weights[Side + k], line[i + k], k > 0 ? results[i] : 0);
    }
  }

  float unfinished[Side - 1][quad]{};
};

template <int Side>
struct correlation_window {
  static constexpr int side = Side;
  static constexpr int weight_count = Side * Side;
  static constexpr bool keeps_whole_rows = true;
  static constexpr int blocks = Side <= 3 ? 5 : Side <= 5 ? 4 : Side <= 7 ? 3 : 2;

  __device__ __forceinline__ void down(const float*, float (&)[quad]) {}

  __device__ __forceinline__ void across(const float* weights, const float* line, float (&results)[quad]) {
    TW_UNROLL
    for (int y = 0; y < Side; ++y) {
      TW_UNROLL
      for (int x = 0; x < quad + Side - 1; ++x) rows[y][x] = y + 1 < Side ? rows[y + 1][x] : line[x];
    }
    TW_UNROLL
    for (float& result : results) result = 0;
    TW_UNROLL
    for (int k = 0; k < weight_count; ++k) {
      if (weights[k] == 0) continue;
      TW_UNROLL
      for (int i = 0; i < quad; ++i) results[i] = multiply_add(weights[k], rows[k % Side][i + k / Side], results[i]);
    }
  }

  float rows[Side][quad + Side - 1]{};
};

/// A thread's columns of the source, a batch of rows ahead of their use.
class quad_reader {
 public:
  /// `columns` is the thread's own room, and `first` the position of its first column.
  __device__ __forceinline__ quad_reader(const filter_frame& frame, const stream_type& type, const strip& at, i64 first,
                                         i64* columns)
      : type_(type), start_(frame.seek(at.plane.from, frame.deep, at.plane.nearest)), columns_(columns) {
    TW_ROLLED
    for (int i = 0; i < quad; ++i) {
      const i64 offset = source_offset(frame, frame.across, first + i);
      columns[i * stream_threads] = offset;
      is_vector_ &= is_in_source(offset) && offset == columns[0] + i * type.width;
    }
    is_vector_ = is_vector_ && type.are_quads_aligned(start_ + columns[0], frame.down.from_stride);
    if (is_vector_) start_ += columns[0];
  }

  /// Gives the batch that the call before asked for, and asks for the rows at these offsets.
  __device__ __forceinline__ void exchange(batch& values, const i64* rows) {
    type_.with_bits([&]<class K>(K) { is_vector_ ? by_vectors<K>(values, rows) : by_samples<K>(values, rows); });
  }

 private:
  template <class K>
  __device__ __forceinline__ void by_vectors(batch& values, const i64* rows) {
    constexpr int words = sizeof(K);
    TW_UNROLL
    for (int y = 0; y < batch_rows; ++y) {
      TW_UNROLL
      for (int i = 0; i < quad; ++i) values[y][i] = type_.value_in<K>(raw_[y][i * words / quad], i % (quad / words));
      using vector = std::conditional_t<words == 4, uint4, std::conditional_t<words == 2, uint2, u32>>;
      const auto loaded = cast_bits<pack<u32, words>>(
          is_in_source(rows[y]) ? __ldg(reinterpret_cast<const vector*>(start_ + rows[y])) : vector{});
      TW_UNROLL
      for (int i = 0; i < words; ++i) raw_[y][i] = loaded.values[i];
    }
  }

  template <class K>
  __device__ __forceinline__ void by_samples(batch& values, const i64* rows) {
    TW_UNROLL
    for (int i = 0; i < quad; ++i) {
      const i64 column = columns_[i * stream_threads];
      TW_UNROLL
      for (int y = 0; y < batch_rows; ++y) {
        values[y][i] = type_.value_in<K>(raw_[y][i], 0);
        raw_[y][i] =
            is_in_source(column + rows[y]) ? __ldg(reinterpret_cast<const K*>(start_ + (column + rows[y]))) : 0;
      }
    }
  }

  const stream_type& type_;
  const std::byte* start_;
  const i64* columns_;
  bool is_vector_ = true;
  u32 raw_[batch_rows][quad]{};
};

/// Writes the first `rows` and `columns` of a batch.
template <class K>
__device__ __forceinline__ void write_batch(const filter_frame& frame, const stream_type& type, std::byte* to,
                                            const batch& values, int rows, int columns, bool is_vector) {
  TW_UNROLL
  for (int y = 0; y < batch_rows; ++y, to += frame.down.to_stride) {
    if (y >= rows) return;
    pack<u32, quad> words;
    TW_UNROLL
    for (int i = 0; i < quad; ++i) words.values[i] = type.word_of<K>(values[y][i]);
    if (!is_vector) {
      TW_UNROLL
      for (int i = 0; i < quad; ++i) {
        if (i < columns) *reinterpret_cast<K*>(to + i * frame.across.to_stride) = static_cast<K>(words.values[i]);
      }
    } else if constexpr (sizeof(K) == 4) {
      store_pack(reinterpret_cast<u32*>(to), words);
    } else {
      const u32 front = __byte_perm(words.values[0], words.values[1], 0x5410);
      const u32 back = __byte_perm(words.values[2], words.values[3], 0x5410);
      if constexpr (sizeof(K) == 2) store_pack<u32, 2>(reinterpret_cast<u32*>(to), {{front, back}});
      if constexpr (sizeof(K) == 1) *reinterpret_cast<u32*>(to) = __byte_perm(front, back, 0x6420);
    }
  }
}

/// Threads pass each row to their neighbours through shared memory, unless the window is one column wide.
template <class Window>
__global__ void __launch_bounds__(stream_threads, Window::blocks)
    stream_sums(const __grid_constant__ filter_frame frame,
                const __grid_constant__ stream_terms<Window::weight_count> terms, const strip_grid grid) {
  constexpr int side = Window::side;
  constexpr int full_margin = margin_for(side);
  constexpr int lead = (side - 1 + batch_rows - 1) / batch_rows * batch_rows;  // Rows before the first result.
  __shared__ pack<float, quad> lines[2][batch_rows][stream_threads];
  __shared__ i64 columns[quad * stream_threads];
  __shared__ __align__(16) i64 rows[lead + stream_rows + batch_rows];

  const strip at = grid.of_block(frame);
  const auto thread = static_cast<int>(threadIdx.x);
  const int end = (at.rows + batch_rows - 1) / batch_rows * batch_rows;
  TW_ROLLED
  for (int y = thread; y < lead + end + batch_rows; y += static_cast<int>(blockDim.x)) {
    const i64 position = frame.down.first + at.top + side / 2 - lead + y;
    rows[y] = y < lead + end ? source_offset(frame, frame.down, position) : no_offset;
  }
  const bool has_width = Window::keeps_whole_rows || frame.across.size > 1;
  const int left = quad * thread - (has_width ? full_margin : 0);
  const int wanted = left < 0 ? 0 : at.columns - left;
  quad_reader reader(frame, terms.source, at, frame.across.first + at.left + left, columns + thread);
  std::byte* to = at.corner(frame, 0) + left * frame.across.to_stride;
  const bool writes_vectors = wanted >= quad && frame.across.to_stride == terms.result.width &&
                              terms.result.are_quads_aligned(to, frame.down.to_stride);
  __syncthreads();

  Window window;
  TW_ROLLED
  for (int top = -lead - batch_rows; top < end; top += batch_rows) {
    batch values;
    reader.exchange(values, rows + lead + batch_rows + top);
    if (top < -lead) continue;
    TW_UNROLL
    for (auto& row : values) window.down(terms.weights, row);
    if (top < 0 && !Window::keeps_whole_rows) continue;

    if (has_width) {
      auto& passed = lines[static_cast<u32>(top) / batch_rows % 2];
      TW_UNROLL
      for (int y = 0; y < batch_rows; ++y)
        store_pack<float, quad>(passed[y][thread].values, {{values[y][0], values[y][1], values[y][2], values[y][3]}});
      __syncthreads();
      if (wanted <= 0) continue;
      TW_UNROLL
      for (int y = 0; y < batch_rows; ++y) {
        float line[quad + 2 * full_margin];
        TW_UNROLL
        for (int i = 0; i < quad + 2 * full_margin; i += quad) {
          const auto some = load_pack<float, quad>(passed[y][thread + (i - full_margin) / quad].values);
          TW_UNROLL
          for (int k = 0; k < quad; ++k) line[i + k] = some.values[k];
        }
        window.across(terms.weights, line + full_margin - side / 2, values[y]);
      }
    }
    if (top < 0) continue;
    terms.result.with_bits(
        [&]<class K>(K) { write_batch<K>(frame, terms.result, to, values, at.rows - top, wanted, writes_vectors); });
    to += batch_rows * frame.down.to_stride;
  }
}

template <class Window>
bool try_window(cuda_launch& on, const filter_frame& frame, const filter_weights& weights) {
  if (frame.down.size != Window::side) return false;
  stream_terms<Window::weight_count> terms{stream_type(frame.source.type), stream_type(frame.result.type), {}};
  static_assert(sizeof terms.weights <= sizeof weights.inside);
  std::memcpy(terms.weights, weights.inside, sizeof terms.weights);

  // Strips are equally wide, so that the last is not mostly margin.
  constexpr i64 step = 4 * quad;
  const int margins = frame.across.size > 1 ? 2 * margin_for(Window::side) : 0;
  const i64 strips = divide_up(frame.across.count, (quad * stream_threads - margins) / step * step);
  const auto columns = static_cast<int>(round_up(divide_up(frame.across.count, strips), step));
  strip_grid grid = strip_grid::filling(on, frame, columns, stream_rows);
  grid.threads = static_cast<int>(round_up((columns + margins) / quad, warp_threads));
  grid.run(on, stream_sums<Window>, frame, terms);
  return true;
}

template <template <int> class Window, int... Sides, class Kernel>
bool try_sides(cuda_launch& on, const Kernel& kernel) {
  const auto is_centred = [](const filter_axis& axis) { return axis.size == 2 * axis.before + 1; };
  return kernel.math == filter_math::single_sum && kernel.weights.table == nullptr && !kernel.is_turned &&
         kernel.deep.size == 1 && is_centred(kernel.down) && is_centred(kernel.across) &&
         stream_type::fits(kernel.source) && stream_type::fits(kernel.result) &&
         (try_window<Window<Sides>>(on, kernel, kernel.weights) || ...);
}

}  // namespace

bool try_streaming(cuda_launch& on, const separable_kernel& kernel) {
  return (kernel.across.size == 1 || kernel.across.size == kernel.down.size) &&
         try_sides<separable_window, 3, 5, 7, 9, 11, 13, 15, 17, 21, 25, 33>(on, kernel);
}

bool try_streaming(cuda_launch& on, const correlation_kernel& kernel) {
  return kernel.across.size == kernel.down.size && try_sides<correlation_window, 3, 5, 7, 9>(on, kernel);
}

}  // namespace tilewave::detail
