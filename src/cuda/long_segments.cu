#include "cuda/long_segments.cuh"

namespace tilewave::detail {
namespace {

constexpr int offsets_in_flight = 4;

__global__ void __launch_bounds__(usual_threads) find_long(const long_segments list) {
  const segmentation& all = list.all;
  const i64 first = i64{blockIdx.x} * usual_threads * offsets_in_flight + threadIdx.x;
  i64 before[offsets_in_flight];
  i64 at[offsets_in_flight];
  for (int k = 0; k < offsets_in_flight; ++k) {
    const i64 position = min(first + k * usual_threads, all.count);
    before[k] = position == 0 ? 0 : all.start(position - 1);
    at[k] = all.start(position);
  }
  for (int k = 0; k < offsets_in_flight && first + k * usual_threads <= all.count; ++k) {
    const i64 position = first + k * usual_threads;
    if (all.fault_code != nullptr) all.check(position, before[k], at[k]);
    if (position == 0 || before[k] < 0 || at[k] > all.elements || at[k] - list.longest_short <= before[k]) continue;
    constexpr u64 one = u64{1} << long_segments::piece_bits;
    const u64 earlier =
        atomicAdd(reinterpret_cast<unsigned long long*>(list.totals), one + divide_up(at[k] - before[k], list.piece));
    if (earlier / one < static_cast<u64>(list.most))
      list.entries[earlier / one] = {position - 1, static_cast<i64>(earlier % one)};
  }
}

}  // namespace

std::shared_ptr<std::byte> long_segments::find(cuda_launch& on) {
  if (all.offsets == nullptr) {
    most = all.row > longest_short ? all.count : 0;
    return nullptr;
  }
  most = std::min(all.count, all.elements / (longest_short + 1));
  std::shared_ptr<std::byte> memory = on.scratch((most + 1) * i64{sizeof(entry)});
  entries = reinterpret_cast<entry*>(memory.get());
  totals = reinterpret_cast<u64*>(entries + most);
  if (most > 0 || all.fault_code != nullptr)
    on.run(find_long, divide_up(all.count + 1, usual_threads * offsets_in_flight), usual_threads, 0, *this);
  return memory;
}

}  // namespace tilewave::detail
