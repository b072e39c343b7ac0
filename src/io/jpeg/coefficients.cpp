#include "io/jpeg/coefficients.hpp"

namespace tilewave::detail {

JBLOCKARRAY spooled_coefficients::access(i64 first, i64 count, bool will_change) {
  if (changed_at_) {
    const byte_span changed = std::as_bytes(std::span(window_));
    spool_.write(*changed_at_, std::ssize(changed), changed.data());
    spooled_bytes_ = std::max(spooled_bytes_, *changed_at_ + std::ssize(changed));
  }
  window_.assign(to_size(count * blocks_in_row_ * DCTSIZE2), 0);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(window_));
  const i64 offset = first * blocks_in_row_ * i64{sizeof(JBLOCK)};
  spool_.read(offset, std::clamp<i64>(spooled_bytes_ - offset, 0, std::ssize(bytes)), bytes.data());
  changed_at_ = will_change ? std::optional(offset) : std::nullopt;
  rows_.clear();
  for (i64 row = 0; row < count; ++row)
    rows_.push_back(reinterpret_cast<JBLOCKROW>(window_.data()) + row * blocks_in_row_);
  return rows_.data();
}

}  // namespace tilewave::detail
