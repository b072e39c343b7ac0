#include "kernels/rank_search.hpp"

#include <array>
#include <numeric>

namespace tilewave::detail {

/// The chunk stays in the cache from one prefix to the next.
void next_digits_kernel::on_cpu() const {
  digit_histogram_kernel one = common;
  for (int i = 0; i < list.size; ++i) {
    if (list.first_like(i) != i) continue;
    one.prefix = list.searches[i].prefix;
    one.on_cpu();
    one.counts += i64{1} << common.digit_bits;
  }
}

void narrowing_kernel::on_cpu() const {
  std::array<u64, 256> parts{};
  const std::size_t part_size = (std::size_t{1} << digit_bits) / parts.size();
  const u64* summed = nullptr;
  for (int i = 0; i < before.size; ++i) {
    const u64* const table = table_for(i);
    for (std::size_t part = 0; table != summed && part < parts.size(); ++part)
      parts[part] = std::reduce(table + part * part_size, table + (part + 1) * part_size);
    summed = table;
    const rank_search search = search_at(i, std::reduce(parts.begin(), parts.end()));
    u64 below = 0;
    const auto find = [&](const u64* counts, std::size_t size) {
      std::size_t found = 0;
      while (found + 1 < size && below + counts[found] <= search.rank) below += counts[found++];
      return found;
    };
    const std::size_t first = find(parts.data(), parts.size()) * part_size;
    const std::size_t digit = first + find(table + first, part_size);
    after[i] = search.with_digit(digit_bits, digit, below, table[digit]);
  }
}

}  // namespace tilewave::detail
