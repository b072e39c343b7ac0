#include "kernels/object_tallies.hpp"

#include <vector>

#include "cpu/prefetch.hpp"

namespace tilewave::detail {
namespace {

/// The first position from `at` on that has another value than `value`, or `end`.
template <class K>
[[gnu::always_inline]] inline i64 end_of_run(const K* row, i64 at, i64 end, K value) {
  constexpr i64 block = 64 / sizeof(K);
  if (at < end && row[at] != value) return at;
  for (; at + block <= end; at += block) {
    prefetch_ahead(row + at, 64);
    K differences = 0;
    for (i64 i = 0; i < block; ++i) differences |= static_cast<K>(row[at + i] ^ value);
    if (differences != 0) break;
  }
  while (at < end && row[at] == value) ++at;
  return at;
}

/// A thread keeps the tallies of the objects that it has met lately, since adding to the shared ones is slow.
template <class Gatherer>
void gather(const tally_objects_kernel& kernel, const Gatherer gatherer) {
  using tally = Gatherer::tally;
  struct entry {
    u32 object = 0;
    decltype(gatherer.begin(0)) known{};
    tally own{};
  };
  std::vector<entry> recent(kernel.extent.count() < 16 * kib ? 16 : 512);
  const auto flush = [totals = reinterpret_cast<tally*>(kernel.tallies)](const entry& each) {
    if (each.object != 0) each.own.add_to(totals[each.object - 1]);
  };
  const i64 length = kernel.extent.x;
  i64 start = 0;
  for (voxel at; at.volume < kernel.extent.volume; at.next_row(kernel.extent), start += length) {
    const u32* const row = kernel.objects + start;
    for (i64 x = 0, end = 0; (x = end_of_run(row, end, length, 0U)) < length;) {
      const u32 object = row[x];
      end = end_of_run(row, x + 1, length, object);
      entry& own = recent[object & (recent.size() - 1)];
      if (own.object != object) {
        flush(own);
        own = {object, gatherer.begin(object - 1)};
      }
      gatherer.add(own.own, own.known, {0, kernel.origin.z + at.z, kernel.origin.y + at.y, kernel.origin.x + x},
                   start + x, static_cast<u32>(end - x));
    }
  }
  for (const entry& each : recent) flush(each);
}

}  // namespace

void mark_labels_kernel::on_cpu() const {
  with_width(width, [kernel = *this]<class K>(K) {
    const K* const all = reinterpret_cast<const K*>(kernel.labels);
    K most = 0;
    for (i64 i = 0; i < kernel.count; i = end_of_run(all, i + 1, kernel.count, all[i])) {
      most = std::max(most, all[i]);
      kernel.mark(all[i]);
    }
    atomic_max(*kernel.greatest, most);
  });
}

void tally_objects_kernel::on_cpu() const {
  with_gatherer([&](const auto& gatherer) { gather(*this, gatherer); });
}

}  // namespace tilewave::detail
