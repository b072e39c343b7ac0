#pragma once

// Buffers, and numbers in a file's byte order.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "core/types.hpp"

namespace tilewave::detail {

using byte_vector = std::vector<std::byte>;
using byte_span = std::span<const std::byte>;

inline u8* as_u8(std::byte* bytes) { return reinterpret_cast<u8*>(bytes); }
inline const u8* as_u8(const std::byte* bytes) { return reinterpret_cast<const u8*>(bytes); }
inline std::string_view as_text(byte_span bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline byte_span bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

/// The number at `address`, which need not be aligned.
template <class T>
T load(const void* address, std::endian order = std::endian::native) {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), address, sizeof(T));
  if (order != std::endian::native) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

template <class T>
void store(void* address, T value, std::endian order = std::endian::native) {
  const T ordered = load<T>(&value, order);
  std::memcpy(address, &ordered, sizeof(T));
}

/// Element `index` of an array that need not be aligned.
template <class T>
T value_at(const std::byte* values, i64 index) {
  T value{};
  std::memcpy(&value, values + index * i64{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void set_value(std::byte* values, i64 index, T value) {
  std::memcpy(values + index * i64{sizeof(T)}, &value, sizeof(T));
}

inline void append(byte_vector& to, byte_span bytes) { to.insert(to.end(), bytes.begin(), bytes.end()); }

template <class T>
void append_number(byte_vector& to, T value, std::endian order) {
  to.resize(to.size() + sizeof(T));
  store(to.data() + to.size() - sizeof(T), value, order);
}

/// Cuts [first, first + count) at the multiples of `unit`, and calls `visit(index, offset, length, done)` for each
/// piece: `length` positions from `offset` in unit `index`, after `done` positions in the pieces before.
template <class Visit>
void for_each_piece(i64 first, i64 count, i64 unit, const Visit& visit) {
  for (i64 done = 0; done < count;) {
    const i64 offset = (first + done) % unit;
    const i64 length = std::min(unit - offset, count - done);
    visit((first + done) / unit, offset, length, done);
    done += length;
  }
}

}  // namespace tilewave::detail
