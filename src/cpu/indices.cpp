#include "kernels/indices.hpp"

#include <algorithm>

#include "kernels/percentiles.hpp"

namespace tilewave::detail {

void spread_indices_kernel::on_cpu() const {
  const spread_indices_kernel kernel = *this;
  for (i64 i = 0; i < kernel.rows * kernel.columns; ++i) kernel.run(i);
}

void percentile_kernel::on_cpu() const {
  const percentile_kernel kernel = *this;
  for (i64 segment = 0; segment < kernel.segments.count; ++segment) kernel.run(segment);
}

void heads_kernel::on_cpu() const {
  with_width(order.width, [kernel = *this]<class K>(K) {
    const K* const given = reinterpret_cast<const K*>(kernel.keys);
    kernel.output[0] = kernel.has_earlier ? kernel.differs(given[-1], given[0]) : 1;
    // Only floats may have other bits and yet the same key.
    if (kernel.order.is_of_reals()) {
      TW_VECTOR_LOOP
      for (i64 i = 1; i < kernel.count; ++i) kernel.output[i] = kernel.differs(given[i - 1], given[i]);
    } else {
      TW_VECTOR_LOOP
      for (i64 i = 1; i < kernel.count; ++i) kernel.output[i] = given[i - 1] != given[i] ? 1 : 0;
    }
  });
}

void expand_counts_kernel::on_cpu() const {
  for (i64 done = 0, end = 0; done < count; done = end) {
    const u64 value = value_at(done, end);
    end = std::min(end, count);
    if (width == 1) std::fill(output + done, output + end, static_cast<std::byte>(value));
    if (width == 2) std::fill_n(reinterpret_cast<u16*>(output) + done, end - done, static_cast<u16>(value));
  }
}

}  // namespace tilewave::detail
