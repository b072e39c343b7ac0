#include "engine/gpu_gain.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

namespace tilewave::detail {
namespace {

std::atomic<i64> forgone_time{0};
std::atomic<i64> last_forgone_at{0};

}  // namespace

double gpu_gain(const demand& whole, int threads) {
  // Bytes a nanosecond.
  constexpr double host_bandwidth = 100;
  constexpr double link_bandwidth = 40;
  constexpr double decoding_bandwidth = 0.5;
  constexpr double fixed_time = 4.5e4;
  const auto bytes = static_cast<double>(whole.effort.traffic);
  // Threads take time to wake, and many of them share cores.
  const double arithmetic = std::min(whole.effort.arithmetic, 1e5 + 1.5 * whole.effort.arithmetic / threads);
  // Few lanes work on the first bytes, and little overlaps with them.
  const double first = std::min(bytes, 8.0 * mib);
  const double gpu_time = fixed_time + first / core_bandwidth + whole.effort.arithmetic / cores_in_a_gpu;
  if (!whole.data.has_files) {
    return std::max(bytes / std::min(core_bandwidth * threads, host_bandwidth), arithmetic) - gpu_time -
           (bytes - first) / std::min(core_bandwidth / 4 * threads, link_bandwidth);
  }
  // Both devices read and decode on the host, and a GPU's lanes do so straight into pinned memory, while the link moves
  // what others have read. But they are few.
  const auto lanes = static_cast<double>(std::min<i64>(threads, most_lanes_on_a_gpu));
  const double decoding = whole.access.decodes_blocks ? bytes / decoding_bandwidth : 0;
  return arithmetic + decoding / threads - decoding / lanes - gpu_time;
}

double forgone_gains() { return static_cast<double>(forgone_time.load(std::memory_order_relaxed)); }

void forgo_gain(double gain) {
  // Passes that ran side by side have lost their time together.
  const i64 now = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  forgone_time += std::clamp<i64>(now - last_forgone_at.exchange(now), 0, static_cast<i64>(gain));
}

}  // namespace tilewave::detail
