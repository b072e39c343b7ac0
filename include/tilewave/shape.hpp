#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include <tilewave/export.hpp>

namespace tilewave {

inline constexpr int max_rank = 6;

/// One number for each of up to six axes, outermost first: an array's lengths, or its strides.
class TILEWAVE_API shape {
 public:
  constexpr shape() = default;
  shape(std::initializer_list<std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }

  /// Adds an innermost axis. Throws `invalid_argument` for a seventh.
  void push_back(std::int64_t value);

  [[nodiscard]] constexpr int rank() const { return rank_; }
  constexpr std::int64_t operator[](int axis) const { return values_[static_cast<std::size_t>(axis)]; }
  constexpr std::int64_t& operator[](int axis) { return values_[static_cast<std::size_t>(axis)]; }
  [[nodiscard]] constexpr const std::int64_t* begin() const { return values_.data(); }
  [[nodiscard]] constexpr const std::int64_t* end() const { return values_.data() + rank_; }

  /// The product of the lengths: 1 for no axes.
  [[nodiscard]] constexpr std::int64_t count() const {
    std::uint64_t product = 1;
    for (const std::int64_t value : *this) product *= static_cast<std::uint64_t>(value);
    return static_cast<std::int64_t>(product);
  }

  friend bool operator==(const shape&, const shape&) = default;

 private:
  std::array<std::int64_t, max_rank> values_{};
  int rank_ = 0;
};

/// "3 x 480 x 640", or "()" for no axes.
TILEWAVE_API std::string to_string(const shape& lengths);

}  // namespace tilewave
