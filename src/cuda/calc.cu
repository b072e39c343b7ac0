// An expression's code, a tile to a warp. See `warp_code`. A thread holds four groups of 16 bytes of each value, and
// reads and writes only its own part of a slot, unless that holds samples.

#include "cuda/tile.cuh"
#include "kernels/calc.hpp"
#include "kernels/fault.hpp"

namespace tilewave::detail {
namespace {

constexpr int most_warps = 4;
constexpr int groups = 4;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % warp_threads); }

/// The compiler does nothing with `value` before this, as it otherwise would for every route.
__device__ __forceinline__ u32 unhoisted(u32 value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Where a tile lies among the kernel's axes.
struct tile_place {
  i64 outer;
  i64 inner;
  i64 first;
  int count;
  int left;  ///< Tiles of the turn, with this one.

  [[nodiscard]] __device__ i64 start_of_run(const calc_source& source) const {
    return outer * source.strides[0] + inner * source.strides[1];
  }
};

/// It is in shared memory because registers are short.
__device__ __forceinline__ tile_place& own_tile() {
  __shared__ tile_place tiles[most_warps];
  return tiles[threadIdx.x / warp_threads];
}

/// Finds the offsets of a tile's elements in a source, wherever they lie.
class element_finder {
 public:
  __device__ element_finder(const calc_kernel& kernel, const calc_source& source, const tile_place& tile)
      : start_(tile.start_of_run(source)), row_stride_(source.strides[2]), step_(source.strides[3]) {
    if (kernel.is_linear(source)) {
      start_ += tile.first * step_;
      return;
    }
    // Only rows that are shorter than a tile are joined into runs.
    width_ = static_cast<u32>(kernel.extent[3]);
    const i64 row = tile.first / width_;
    column_ = static_cast<u32>(tile.first - row * width_);
    start_ += row * row_stride_;
  }

  [[nodiscard]] __device__ i64 offset(int element) const {
    if (width_ == 0) return start_ + element * step_;
    const u32 place = column_ + element;
    return start_ + place / width_ * row_stride_ + place % width_ * step_;
  }

 private:
  i64 start_;
  i64 row_stride_;
  i64 step_;
  u32 width_ = 0;
  u32 column_ = 0;
};

/// Copies a tile's samples between a source and a slot, one at a time.
template <class T, bool IsLoad>
__device__ __noinline__ void move_samples(const calc_kernel& kernel, const calc_source& source, std::byte* band,
                                          std::byte* slot) {
  const tile_place& tile = own_tile();
  constexpr int in_flight = IsLoad ? 4 : 1;
  const element_finder finder(kernel, source, tile);
  T* const staged = reinterpret_cast<T*>(slot);
  __syncwarp();
  TW_ROLLED
  for (int first = lane(); first < tile.count; first += in_flight * warp_threads) {
    T samples[in_flight];
    TW_UNROLL
    for (int i = 0; i < in_flight; ++i) {
      T& sample = *reinterpret_cast<T*>(band + finder.offset(min(first + i * warp_threads, tile.count - 1)));
      if constexpr (IsLoad) samples[i] = sample;
      if constexpr (!IsLoad) sample = staged[first];
    }
    TW_UNROLL
    for (int i = 0; IsLoad && i < in_flight; ++i) staged[first + i * warp_threads] = samples[i];
  }
  __syncwarp();
}

template <class Word>
__device__ __noinline__ void write_positions(const calc_kernel& kernel, const calc_source& source, Word* slot) {
  const tile_place& tile = own_tile();
  const element_finder finder(kernel, source, tile);
  __syncwarp();
  TW_ROLLED
  for (int i = lane(); i < tile.count; i += warp_threads) {
    const i64 position = source.band_stride + finder.offset(i);
    slot[i] = static_cast<Word>(position);
  }
  __syncwarp();
}

/// A warp's *turn* is several tiles: the same one of each run if that keeps the lasting sources, and else neighbours.
struct turn_plan {
  i64 turns_along = 0;  ///< A run.
  i64 turns = 0;
  int tiles = 1;
  bool has_one_run = true;
  bool is_output_linear = false;
  u64 linear_sources = 0;
};

/// A value lies in the low bits of its `Word`. The widest machine's slots may be in global memory.
template <class Word>
class machine {
 public:
  static constexpr int tile_elements = warp_code::tile_bytes / sizeof(Word);

  __device__ machine(const calc_kernel& kernel, const turn_plan& plan, std::byte* slots)
      : kernel_(kernel), plan_(plan) {
    if constexpr (may_spill) {
      own_ = reinterpret_cast<std::uintptr_t>(slots) + 16 * lane();
    } else {
      // The shuffle keeps the compiler from working this out again for each step.
      own_ = __shfl_sync(whole_warp, static_cast<u32>(__cvta_generic_to_shared(slots)) + 16 * lane(), lane());
    }
    own_ -= warp_code::tile_bytes;
  }

  __device__ __forceinline__ void run(int from) {
    const auto* next = reinterpret_cast<const uint4*>(kernel_.code + kernel_.for_warps.start + from);
    for (;;) {
      const auto step = cast_bits<warp_step>(__ldg(next++));
      if (step.first != 0) {
        TW_UNROLL
        for (int i = 0; i < count; i += width) group_of(i) = load_pack<Word, width>(own_part(step.first, i));
      }
      // Only a true `switch` becomes a table of jumps.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_ROUTE(N)                            \
  case N:                                      \
    if constexpr (N == warp_step::end) return; \
    take<N>(step);                             \
    break;
#define TW_4_ROUTES(N) TW_ROUTE(N) TW_ROUTE(N + 1) TW_ROUTE(N + 2) TW_ROUTE(N + 3)
#define TW_16_ROUTES(N) TW_4_ROUTES(N) TW_4_ROUTES(N + 4) TW_4_ROUTES(N + 8) TW_4_ROUTES(N + 12)
#define TW_64_ROUTES(N) TW_16_ROUTES(N) TW_16_ROUTES(N + 16) TW_16_ROUTES(N + 32) TW_16_ROUTES(N + 48)
#define TW_256_ROUTES(N) TW_64_ROUTES(N) TW_64_ROUTES(N + 64) TW_64_ROUTES(N + 128) TW_64_ROUTES(N + 192)
      // NOLINTEND(bugprone-macro-parentheses)
      static_assert(warp_step::end < 1024);
      switch (unhoisted(step.route)) {
        TW_256_ROUTES(0) TW_256_ROUTES(256) TW_256_ROUTES(512) TW_256_ROUTES(768) default : __builtin_unreachable();
      }
      if (step.keep == 0) continue;
      if (step.keep >= warp_step::then_real) {
        TW_UNROLL
        for (int i = 0; i < count; ++i) latest(i) = to_word(static_cast<float>(from_word<i32>(latest(i))));
      }
      if (const u32 slot = step.keep % warp_step::then_real; slot != 0) {
        TW_UNROLL
        for (int i = 0; i < count; i += width) store_pack(own_part(slot, i), group_of(i));
      }
    }
  }

 private:
  static constexpr int width = 16 / sizeof(Word);
  static constexpr int count = groups * width;
  static constexpr bool may_spill = sizeof(Word) == 16;

  template <class T>
  using bits = std::conditional_t<sizeof(T) == 16, u128, bits_of<T>>;
  template <class T>
  static __device__ __forceinline__ T from_word(Word word) {
    return cast_bits<T>(static_cast<bits<T>>(word));
  }
  template <class T>
  static __device__ __forceinline__ Word to_word(T value) {
    return cast_bits<bits<T>>(value);
  }

  /// Where this thread's element `i` lies in the tile.
  static __device__ int place_of(int i) { return (i / width * warp_threads + lane()) * width + i % width; }

  __device__ __forceinline__ pack<Word, width>& group_of(int i) { return latest_[i / width]; }
  __device__ __forceinline__ Word& latest(int i) { return latest_[i / width].values[i % width]; }

  [[nodiscard]] __device__ __forceinline__ std::byte* in_slot(u32 slot, int offset) const {
    const auto address = own_ + slot * warp_code::tile_bytes + offset;
    if constexpr (may_spill) return reinterpret_cast<std::byte*>(address);
    return static_cast<std::byte*>(__cvta_shared_to_generic(address));
  }
  [[nodiscard]] __device__ __forceinline__ std::byte* start_of(u32 slot) const { return in_slot(slot, -16 * lane()); }
  [[nodiscard]] __device__ __forceinline__ Word* own_part(u32 slot, int i) const {
    return reinterpret_cast<Word*>(in_slot(slot, i / width * 16 * warp_threads)) + i % width;
  }

  [[nodiscard]] __device__ __forceinline__ Word constant(const warp_step& step) const {
    if constexpr (may_spill) return *reinterpret_cast<const Word*>(kernel_.code + kernel_.length + step.operand);
    return static_cast<Word>(step.operand);
  }

  /// The tile's first sample, if it is a whole tile that moves in vectors. Otherwise null.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* in_vectors(const calc_source& source, bool is_linear,
                                                         std::byte* band) const {
    T* const first =
        reinterpret_cast<T*>(plan_.has_one_run ? band : band + own_tile().start_of_run(source)) + own_tile().first;
    return (own_tile().count == tile_elements) & (source.strides[3] == sizeof(T)) & is_linear & is_aligned(first, 16)
               ? first
               : nullptr;
  }

  static __device__ __forceinline__ void wait_for_fetches() {
    wait_for_copies();
    __syncwarp();
  }

  template <class T>
  __device__ __forceinline__ void fetch(const warp_step& step) const {
    const calc_source& source = kernel_.sources[unhoisted(step.other)];
    std::byte* const band = const_cast<std::byte*>(source.data) + step.band() * source.band_stride;
    const auto* const from =
        reinterpret_cast<const uint4*>(in_vectors<T>(source, (plan_.linear_sources >> step.other & 1) != 0, band));
    __syncwarp();
    if (from == nullptr) {
      move_samples<T, true>(kernel_, source, band, start_of(step.slot()));
      return wait_for_fetches();
    }
    constexpr int vectors = tile_elements * sizeof(T) / 16;
    TW_UNROLL
    for (int i = 0; i < vectors; i += warp_threads) {
      if (vectors < warp_threads && lane() >= vectors) break;
      auto* const to = reinterpret_cast<uint4*>(in_slot(step.slot(), 16 * i));
      if constexpr (may_spill) *to = from[i + lane()];
      if constexpr (!may_spill) copy_async<16>(to, from + i + lane());
    }
    if (own_tile().left > 1 && lane() < vectors / 8) {
      const i64 ahead = kernel_.keeps_lasting ? source.strides[1] : 16 * vectors;
      asm volatile("prefetch.global.L2 [%0];" ::"l"(reinterpret_cast<const std::byte*>(from + 8 * lane()) + ahead));
    }
    if (step.waits()) wait_for_fetches();
  }

  template <class T>
  __device__ __forceinline__ void widen(const warp_step& step) {
    const T* const samples = reinterpret_cast<const T*>(start_of(step.other));
    TW_UNROLL
    for (int i = 0; i < count; i += width) {
      const auto some = load_pack<T, width>(samples + place_of(i));
      TW_UNROLL
      for (int k = 0; k < width; ++k) latest(i + k) = to_word(from_sample(some.values[k]));
    }
    __syncwarp();
  }

  template <class T>
  __device__ __forceinline__ void store(const warp_step& step) {
    i64 offset = 0;
    if (!kernel_.find_band(step.band(), offset)) return;
    std::byte* const band = const_cast<std::byte*>(kernel_.output.data) + offset;
    T* const direct = in_vectors<T>(kernel_.output, plan_.is_output_linear, band);
    T* const samples = direct != nullptr ? direct : reinterpret_cast<T*>(start_of(step.slot()));
    __syncwarp();
    TW_UNROLL
    for (int i = 0; i < count; i += width) {
      pack<T, width> some;
      TW_UNROLL
      for (int k = 0; k < width; ++k) some.values[k] = to_sample<T>(from_word<loaded_type<T>>(latest(i + k)));
      store_pack(samples + place_of(i), some);
    }
    if (direct == nullptr) move_samples<bits_of<T>, false>(kernel_, kernel_.output, band, start_of(step.slot()));
  }

  __device__ __forceinline__ void raise(calc_op what) {
    bool any = false;
    TW_UNROLL
    for (int i = 0; i < count; ++i) any |= from_word<i32>(latest(i)) != 0 && place_of(i) < own_tile().count;
    if (any && what == calc_op::overflow) raise_fault(kernel_.fault_code, fault::expression_overflow, 0);
    if (any && what == calc_op::note_move && kernel_.has_moved != nullptr) *kernel_.has_moved = 1;
  }

  template <class Formula>
  static __device__ __forceinline__ Word result_of(Word own, Word other, bool is_reversed, Word holds = 0) {
    using T = Formula::operand;
    return to_word(Formula::of(from_word<T>(is_reversed ? other : own), from_word<T>(is_reversed ? own : other),
                               from_word<i32>(holds)));
  }

  template <class Formula, int Form>
  __device__ __forceinline__ void apply(const warp_step& step) {
    constexpr warp_form form = warp_form::of(Form);
    constexpr int operands = operands_of(Formula::op);
    TW_UNROLL
    for (int i = 0; i < count; i += width) {
      pack<Word, width> other{};
      pack<Word, width> holds{};
      if constexpr (operands > 1 && !form.has_constant)
        other = load_pack<Word, width>(own_part(static_cast<u32>(step.operand), i));
      if constexpr (operands > 2) holds = load_pack<Word, width>(own_part(step.other, i));
      TW_UNROLL
      for (int k = 0; k < width; ++k)
        latest(i + k) = result_of<Formula>(latest(i + k), form.has_constant ? constant(step) : other.values[k],
                                           form.is_reversed, holds.values[k]);
    }
  }

  /// Registers cannot be indexed, so the values move up past one copy of the formula.
  template <class Formula>
  __device__ __forceinline__ void apply_in_turn(const warp_step& step) {
    const warp_form form = warp_form::of(step.other);
    constexpr int some = sizeof(Word) == 4 ? 2 : 1;
    TW_ROLLED
    for (int done = 0; done < count; done += some) {
      Word results[some];
      TW_UNROLL
      for (int i = 0; i < some; ++i) {
        const Word other = operands_of(Formula::op) == 1 ? 0
                           : form.has_constant           ? constant(step)
                                                         : own_part(static_cast<u32>(step.operand), done)[i];
        results[i] = result_of<Formula>(latest(i), other, operands_of(Formula::op) > 1 && form.is_reversed);
      }
      TW_UNROLL
      for (int i = 0; i < count; ++i) latest(i) = i + some < count ? latest(i + some) : results[i % some];
    }
  }

  template <int Route>
  __device__ __forceinline__ void take_formula(const warp_step& step) {
    constexpr auto op = static_cast<calc_op>(Route / warp_form::count / held_count);
    constexpr auto how = static_cast<held>(Route / warp_form::count % held_count);
    constexpr bool fits =
        std::max(sizeof(held_type<how>), sizeof(held_type<detail::result_of(op, how)>)) <= sizeof(Word);
    if constexpr (!fits || !is_defined(op, how) ||
                  warp_step::route_of(op, how, warp_form::of(Route % warp_form::count)) != Route) {
      __builtin_unreachable();
    } else if constexpr (is_heavy(op, how)) {
      apply_in_turn<calc_formula<op, how>>(step);
    } else {
      apply<calc_formula<op, how>, Route % warp_form::count>(step);
    }
  }

  template <int Route>
  __device__ __forceinline__ void take(const warp_step& step) {
    if constexpr (Route < warp_step::fetch) {
      take_formula<Route>(step);
    } else if constexpr (Route < warp_step::fill) {
      constexpr auto type = static_cast<dtype>((Route - warp_step::fetch) % warp_step::types);
      with_type(type, [&]<class T>(T) {
        // Ruling the other types out here spares the compiler a dozen copies of each route.
        if constexpr (dtype_of<T> != (type == dtype::boolean ? dtype::u8 : type) ||
                      sizeof(loaded_type<T>) > sizeof(Word)) {
          __builtin_unreachable();
        } else if constexpr (Route < warp_step::widen) {
          fetch<bits_of<T>>(step);
        } else if constexpr (Route < warp_step::store) {
          widen<T>(step);
        } else {
          store<T>(step);
        }
      });
    } else if constexpr (Route == warp_step::fill) {
      TW_UNROLL
      for (int i = 0; i < count; ++i) latest(i) = constant(step);
    } else if constexpr (Route == warp_step::position) {
      write_positions(kernel_, kernel_.sources[unhoisted(step.other)],
                      reinterpret_cast<Word*>(start_of(static_cast<u32>(step.operand))));
    } else if constexpr (Route == warp_step::raise) {
      raise(static_cast<calc_op>(step.other));
    } else {
      __builtin_unreachable();
    }
  }

  const calc_kernel& kernel_;
  const turn_plan& plan_;
  std::conditional_t<may_spill, std::uintptr_t, u32> own_;  ///< This thread's part of the slot before the first.
  pack<Word, width> latest_[groups]{};
};

template <class Word>
__global__ void __launch_bounds__(most_warps* warp_threads, sizeof(Word) == 4   ? 7
                                                            : sizeof(Word) == 8 ? 5
                                                                                : 4)
    run_code(const __grid_constant__ calc_kernel kernel, const __grid_constant__ turn_plan plan) {
  extern __shared__ uint4 calc_memory[];
  constexpr int tile_elements = machine<Word>::tile_elements;
  const i64 warp = grid_thread() / warp_threads;
  std::byte* slots =
      reinterpret_cast<std::byte*>(calc_memory) + threadIdx.x / warp_threads * kernel.for_warps.warp_bytes();
  if (sizeof(Word) == 16 && kernel.spill != nullptr) slots = kernel.spill + warp * kernel.for_warps.warp_bytes();
  machine<Word> worker(kernel, plan, slots);
  for (i64 turn = warp; turn < plan.turns; turn += grid_threads() / warp_threads) {
    const i64 across = turn < plan.turns_along ? 0 : turn / plan.turns_along;
    const i64 run = across * (kernel.keeps_lasting ? plan.tiles : 1);
    tile_place tile{
        .outer = kernel.extent[0] == 1 ? 0 : run / kernel.extent[1],
        .first = (turn - across * plan.turns_along) * (kernel.keeps_lasting ? 1 : plan.tiles) * tile_elements};
    tile.inner = run - tile.outer * kernel.extent[1];
    const i64 left =
        kernel.keeps_lasting ? kernel.runs() - run : divide_up(kernel.run_length() - tile.first, tile_elements);
    tile.left = static_cast<int>(min(left, i64{plan.tiles}));
    for (int from = 0; tile.left > 0; from = kernel.keeps_lasting ? kernel.for_warps.lasting : 0) {
      tile.count = static_cast<int>(min(kernel.run_length() - tile.first, i64{tile_elements}));
      __syncwarp();
      if (lane() == 0) own_tile() = tile;
      __syncwarp();
      worker.run(from);
      tile = own_tile();
      --tile.left;
      if (!kernel.keeps_lasting) {
        tile.first += tile_elements;
      } else if (++tile.inner == kernel.extent[1]) {
        tile.inner = 0;
        ++tile.outer;
      }
    }
    if (sizeof(Word) < 16) return;
  }
}

}  // namespace

void calc_kernel::on_cuda(cuda_launch& on) const {
  const i64 tiles_in_a_run = divide_up(run_length(), for_warps.tile());
  const i64 tiles =
      std::clamp<i64>(runs() * tiles_in_a_run / (i64{on.limits().multiprocessors} * 64), 1, keeps_lasting ? 16 : 4);
  turn_plan plan{.turns_along = keeps_lasting ? tiles_in_a_run : divide_up(tiles_in_a_run, tiles),
                 .tiles = static_cast<int>(tiles),
                 .has_one_run = runs() == 1,
                 .is_output_linear = is_linear(output)};
  plan.turns = plan.turns_along * (keeps_lasting ? divide_up(runs(), tiles) : runs());
  for (int i = 0; i < std::min(source_count, max_calc_images); ++i)
    plan.linear_sources |= u64{is_linear(sources[i])} << i;
  const int warp_bytes = for_warps.warp_bytes();
  if (spill != nullptr)
    return on.run(run_code<u128>, for_warps.spill_bytes(runs() * run_length()) / warp_bytes, warp_threads, 0, *this,
                  plan);
  const int warps = std::clamp<int>(48 * kib / std::max(warp_bytes, 1), 1, most_warps);
  on.run(for_warps.word_bytes == 4   ? run_code<u32>
         : for_warps.word_bytes == 8 ? run_code<u64>
                                     : run_code<u128>,
         divide_up(plan.turns, warps), warps * warp_threads, warps * warp_bytes, *this, plan);
}

}  // namespace tilewave::detail
