#include "kernels/entropy.hpp"

#include <array>

#include "cpu/filter_rows.hpp"

namespace tilewave::detail {

// Counting is one value at a time, so no instruction set does it better.
void entropy_kernel::on_cpu() const {
  filter_strip strip(*this, filter_math::rising_keys, deep.size * down.size + 4);
  window_rows window(*this, strip);
  const key_code<u32> code(result, false);
  std::vector<u32> results(static_cast<std::size_t>(strip.row_bytes()));
  std::vector<const u8*> rows;
  std::array<u16, 256> counts{};
  const i64 span = (across.size - 1) * samples;
  while (strip.next()) {
    const i64 count = strip.results();
    for (i64 row = 0; row < down.count; ++row) {
      window.move_to(row);
      window.list_rows(rows);
      for (i64 s = 0; s < samples; ++s) {
        u32 sum = 0;
        for (i64 i = s - span; i < count + span; i += samples) {
          for (std::size_t k = 0; i < count && k < rows.size(); ++k) sum += steps[counts[rows[k][i + span]]++];
          if (i < 0) continue;
          if (i < count) results[static_cast<std::size_t>(i)] = code.key_of(cast_bits<u32>(entropy_of(sum)));
          for (const u8* const levels : rows) sum -= steps[--counts[levels[i]]];
        }
      }
      strip.write(reinterpret_cast<const std::byte*>(results.data()));
    }
  }
}

}  // namespace tilewave::detail
