// Bytes leave so little time for each sample that the general chain's trip through shared memory shows.

#include "cuda/stretch_bytes.hpp"

#include "cuda/common.cuh"

namespace tilewave::detail {
namespace {

constexpr int vectors_a_thread = 2;

template <class Apply>
__device__ __forceinline__ u32 stretched_word(u32 word, const Apply& apply) {
  u32 levels[4];
  TW_UNROLL
  for (int i = 0; i < 4; ++i) levels[i] = __float_as_uint(apply(byte_as_float(word, i)) + 0x1p23F);
  return __byte_perm(__byte_perm(levels[0], levels[1], 0x40), __byte_perm(levels[2], levels[3], 0x40), 0x5410);
}

__global__ void __launch_bounds__(usual_threads)
    stretch_bytes(const u32* from, u32* to, i64 vectors, const stretch_rule<float> rule) {
  const i64 first = i64{blockIdx.x} * usual_threads * vectors_a_thread + threadIdx.x;
  pack<u32, 4> loaded[vectors_a_thread]{};
  TW_UNROLL
  for (int k = 0; k < vectors_a_thread; ++k) {
    if (const i64 at = first + k * usual_threads; at < vectors) loaded[k] = load_pack<u32, 4>(from + 4 * at);
  }
  const stretch_terms<float> terms = rule.table != nullptr ? *rule.table : rule.terms;
  const auto store_all = [&](const auto& apply) {
    TW_UNROLL
    for (int k = 0; k < vectors_a_thread; ++k) {
      TW_UNROLL
      for (u32& word : loaded[k].values) word = stretched_word(word, apply);
      if (const i64 at = first + k * usual_threads; at < vectors) store_pack(to + 4 * at, loaded[k]);
    }
  };
  if (terms.how == terms.quick) return store_all([&](float value) { return terms.apply_quick(value); });
  store_all([&](float value) { return terms.apply(value); });
}

}  // namespace

bool try_stretching_bytes(cuda_launch& on, const map_kernel<float>& kernel) {
  const stage<float>& step = kernel.stages[0];
  const i64 count = kernel.runs * kernel.run_length * kernel.channels;
  if (kernel.stage_count != 1 || step.op != point_op::stretch || kernel.input.type != dtype::u8 ||
      kernel.output_type != dtype::u8 || step.nodata.in_input || step.alpha.is_spared || step.stretch.offset != 0 ||
      step.stretch.plane_step != 0 || step.stretch.sample_step != 0 || kernel.has_gaps() || count % 16 != 0 ||
      !is_aligned(kernel.input.data, 16) || !is_aligned(kernel.output, 16))
    return false;
  on.run(stretch_bytes, divide_up(count, 16 * vectors_a_thread * usual_threads), usual_threads, 0,
         reinterpret_cast<const u32*>(kernel.input.data), reinterpret_cast<u32*>(kernel.output), count / 16,
         step.stretch);
  return true;
}

}  // namespace tilewave::detail
