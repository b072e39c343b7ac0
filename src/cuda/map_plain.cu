#include "cuda/map.cuh"

namespace tilewave::detail {

bool try_plain_map(cuda_launch& on, const map_kernel<float>& kernel) {
  bool is_plain = kernel.bands == 1 && kernel.input.type != dtype::f16 && kernel.output_type != dtype::f16;
  for (int k = 0; k < kernel.operand_count; ++k) is_plain &= kernel.operands[k].type != dtype::f16;
  for (int i = 0; i < kernel.stage_count; ++i) {
    const stage<float>& step = kernel.stages[i];
    is_plain &= !step.has_nodata && !step.has_operand_nodata && step.result != rounding::f16;
  }
  if (!is_plain) return false;
  if (kernel.has_light) {
    launch_map<float, map_version::plain_with_light>(on, kernel);
  } else {
    launch_map<float, map_version::plain>(on, kernel);
  }
  return true;
}

}  // namespace tilewave::detail
