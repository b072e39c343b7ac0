#include "cuda/map.cuh"
#include "cuda/stretch_bytes.hpp"

namespace tilewave::detail {
namespace {

template <class V>
bool is_plain(const map_kernel<V>& kernel) {
  const auto is_usual = [](dtype type) { return !is_float(type) || size_of(type) > 2; };
  bool plain = kernel.bands == 1 && is_usual(kernel.input.type) && is_usual(kernel.output_type);
  for (int k = 0; k < kernel.operand_count; ++k) plain &= is_usual(kernel.operands[k].type);
  for (int i = 0; i < kernel.stage_count; ++i) {
    const stage<V>& step = kernel.stages[i];
    plain &= !step.nodata.in_input && !step.nodata.in_operand && step.rounds.to != rounding::f16 &&
             step.rounds.to != rounding::bf16 && step.op != point_op::power;
  }
  return plain;
}

}  // namespace

bool try_plain_map(cuda_launch& on, const map_kernel<float>& kernel) {
  if (try_stretching_bytes(on, kernel)) return true;
  if (!is_plain(kernel)) return false;
  if (kernel.starts_by_mixing() && with_type(kernel.input.type, []<class T>(T) { return mixes_on_loading<T>; })) {
    launch_map<float, 1, map_version::plain>(on, kernel);
  } else if (kernel.channels == 3 && kernel.input.type == dtype::f32 && kernel.lights.count > spots_in_a_group) {
    launch_map<float, 3, map_version::light>(on, kernel);
  } else {
    launch_map<float, map_version::plain>(on, kernel);
  }
  return true;
}

bool try_plain_map(cuda_launch& on, const map_kernel<double>& kernel) {
  if (!is_plain(kernel) || kernel.channels != 1) return false;
  launch_map<double, 1, map_version::plain>(on, kernel);
  return true;
}

}  // namespace tilewave::detail
