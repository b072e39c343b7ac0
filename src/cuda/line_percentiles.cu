// A thread turns 32 keys of a line into a word for each of their bits. Each bit of a rank's key then takes one count of
// ones, which a team of threads adds up. A line that one thread holds is sorted in its registers instead.

#include <bit>

#include "cuda/common.cuh"
#include "kernels/percentiles.hpp"

namespace tilewave::detail {
namespace {

constexpr int line_threads = 256;
constexpr int own_keys = 32;

/// Transposes each square of `Bits` by `Bits` in the words.
template <int Bits>
__device__ __forceinline__ void turn_squares(u32 (&words)[Bits]) {
  TW_UNROLL
  for (int side = Bits / 2; side > 0; side /= 2) {
    const u32 lower = ~0U / ((1U << side) + 1);
    TW_UNROLL
    for (int i = 0; i < Bits; ++i) {
      if ((i & side) != 0) continue;
      const u32 first = words[i];
      const u32 second = words[i | side];
      words[i] = (first & lower) | (second << side & ~lower);
      words[i | side] = (first >> side & lower) | (second & ~lower);
    }
  }
}

__device__ __forceinline__ u32 sum_of_team(u32 value, int team) {
  TW_UNROLL
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    if (distance < team) value += __shfl_xor_sync(whole_warp, value, distance);
  }
  return value;
}

/// The search for the key of one rank.
template <class Key>
struct descent {
  u32 candidates;
  u32 rank;  ///< Among the team's candidates.
  Key key = 0;

  __device__ __forceinline__ void take_bit(u32 ones, u32 zeros_in_team) {
    const bool is_one = rank >= zeros_in_team;
    candidates &= is_one ? ones : ~ones;
    rank -= is_one ? zeros_in_team : 0;
    key = 2 * key + (is_one ? 1 : 0);
  }
};

/// A thread's share of a line: every `team`th value from its `member`th.
template <class T, int Count>
struct own_values {
  __device__ __forceinline__ own_values(const reduction_input& in, i64 line, int member, int team) {
    const i64 outer = in.outer == 1 ? 0 : in.inner == 1 ? line : line / in.inner;
    const T* next = reinterpret_cast<const T*>(in.data) + outer * in.outer_stride + (line - outer * in.inner) +
                    member * in.length_stride;
    const int count = (static_cast<int>(in.length) - member + team - 1) >> (__ffs(team) - 1);
    TW_UNROLL
    for (int i = 0; i < Count; ++i, next += team * in.length_stride) values[i] = i < count ? *next : T{};
    kept = count == own_keys ? ~0U : (1U << count) - 1;
    if (in.filter.active) {
      TW_UNROLL
      for (int i = 0; i < Count; ++i) kept &= in.filter.keeps(values[i]) ? ~0U : ~(1U << i);
    }
    TW_UNROLL
    for (const T value : values) keeps_nan |= is_nan(value);
    keeps_nan &= in.filter.span == ~u64{0};
  }

  T values[Count];
  u32 kept;  ///< A bit for each.
  bool keeps_nan = false;
};

template <class T>
using held_key = std::conditional_t<sizeof(T) == 8, u64, u32>;

/// Batcher's merges of odd and even positions.
template <class Key, int Count>
__device__ __forceinline__ void sort_keys(Key (&keys)[Count]) {
  constexpr int levels = std::countr_zero(unsigned{Count});
  TW_UNROLL
  for (int level = 0; level < levels; ++level) {
    TW_UNROLL
    for (int round = 0; round < levels; ++round) {
      const int run = 1 << level;
      const int gap = run >> round;
      TW_UNROLL
      for (int i = 0; i < Count; ++i) {
        if (gap == 0 || (i ^ (i + gap)) >= 2 * run || ((i & gap) == 0) != (gap == run)) continue;
        const Key low = min(keys[i], keys[i + gap]);
        keys[i + gap] = max(keys[i], keys[i + gap]);
        keys[i] = low;
      }
    }
  }
}

template <class T, int Count>
__global__ void __launch_bounds__(line_threads)
    pick_percentiles(const __grid_constant__ line_percentiles_kernel kernel, int /*team*/, i64 first_line) {
  const i64 line = first_line + grid_thread();
  if (line >= kernel.input.outer * kernel.input.inner) return;
  const own_values<T, Count> own(kernel.input, line, 0, 1);
  held_key<T> keys[Count];
  TW_UNROLL
  for (int i = 0; i < Count; ++i) keys[i] = (own.kept >> i & 1) != 0 ? to_key(own.values[i]) : ~held_key<T>{0};
  sort_keys(keys);
  const percentile_ranks ranks(max(__popc(own.kept), 1), kernel.percent);
  held_key<T> low = keys[0];
  held_key<T> high = keys[0];
  TW_UNROLL
  for (int i = 1; i < Count; ++i) {
    low = i <= static_cast<int>(ranks.below) ? keys[i] : low;
    high = i <= static_cast<int>(ranks.above) ? keys[i] : high;
  }
  kernel.output[line] = own.keeps_nan   ? canonical_nan<double>()
                        : own.kept == 0 ? kernel.missing
                                        : ranks.between(from_key<T>(low), from_key<T>(high));
}

template <class T>
__global__ void __launch_bounds__(line_threads)
    find_percentiles(const __grid_constant__ line_percentiles_kernel kernel, int team, i64 first_line) {
  constexpr int bits = std::min<int>(8 * sizeof(T), 32);
  constexpr int words = 8 * sizeof(T) / bits;
  const reduction_input& in = kernel.input;
  const int member = static_cast<int>(threadIdx.x) & (team - 1);
  const i64 wanted = first_line + (grid_thread() >> (__ffs(team) - 1));
  const i64 line = min(wanted, in.outer * in.inner - 1);
  const own_values<T, own_keys> own(in, line, member, team);
  u32 planes[words][bits]{};
  TW_UNROLL
  for (int i = 0; i < own_keys; ++i) {
    TW_UNROLL
    for (int word = 0; word < words; ++word)
      planes[word][i % bits] |= static_cast<u32>(to_key(own.values[i]) >> (32 * word)) << (i / bits * bits);
  }
  TW_UNROLL
  for (auto& some : planes) turn_squares(some);

  // Two counts share each word that the team adds up.
  const u32 totals = sum_of_team(__popc(own.kept) | (own.keeps_nan ? 1 << 16 : 0), team);
  const u32 count = totals & 0xFFFF;
  const percentile_ranks ranks(max(count, 1U), kernel.percent);
  descent<held_key<T>> low{own.kept, static_cast<u32>(ranks.below)};
  descent<held_key<T>> high{own.kept, static_cast<u32>(ranks.above)};
  TW_UNROLL
  for (int bit = words * bits - 1; bit >= 0; --bit) {
    const u32 ones = planes[bit / bits][bit % bits];
    const u32 zeros = sum_of_team(__popc(low.candidates & ~ones) | __popc(high.candidates & ~ones) << 16, team);
    low.take_bit(ones, zeros & 0xFFFF);
    high.take_bit(ones, zeros >> 16);
  }
  if (member != 0 || wanted != line) return;
  kernel.output[line] = totals != count ? canonical_nan<double>()
                        : count == 0    ? kernel.missing
                                        : ranks.between(from_key<T>(low.key), from_key<T>(high.key));
}

}  // namespace

void line_percentiles_kernel::on_cuda(cuda_launch& on) const {
  static_assert(longest == own_keys * warp_threads);
  constexpr i64 most_lines = i64{1} << 32;
  const auto team = static_cast<int>(std::bit_ceil(static_cast<u64>(divide_up(input.length, own_keys))));
  const i64 lines = input.outer * input.inner;
  with_type(input.type, [&]<class T>(T) {
    auto* const function = input.length <= 8 ? pick_percentiles<T, 8>
                           : team == 1       ? pick_percentiles<T, own_keys>
                                             : find_percentiles<T>;
    for (i64 first = 0; first < lines; first += most_lines)
      on.run(function, divide_up(std::min(lines - first, most_lines) * team, line_threads), line_threads, 0, *this,
             team, first);
  });
}

}  // namespace tilewave::detail
