#pragma once

#include <string_view>
#include <utility>

#include <tilewave/view.hpp>

#include "core/fail.hpp"

namespace tilewave::detail {

/// Checks an operation's arguments. Every message starts with the operation's name.
class checker {
 public:
  explicit checker(std::string_view operation) : operation_(operation) {}

  [[nodiscard]] std::string_view operation() const { return operation_; }

  template <class Error = invalid_argument, class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
    fail<Error>("{}: {}", operation_, fmt::format(message, std::forward<Arguments>(arguments)...));
  }

  void integer(std::string_view name, dtype type) const;
  void has_type(std::string_view name, const const_view& given, dtype expected) const;
  void has_shape(std::string_view name, const const_view& given, const shape& expected) const;

  /// `output` has this type and shape, and no two of its positions share memory.
  void output(const const_view& given, dtype type, const shape& lengths) const;

  /// Likewise, with `count` elements in any shape.
  void flat_output(const const_view& given, dtype type, std::int64_t count) const;

  void disjoint(std::string_view name, const const_view& input, const const_view& output) const;

  /// Allows work in place, where each element of `output` replaces its twin in `input`.
  void same_or_disjoint(std::string_view name, const const_view& input, const const_view& output) const;

  /// `axis` counted from the front; a negative one counts from the back.
  [[nodiscard]] int axis(int given, int rank) const;

 private:
  std::string_view operation_;
};

}  // namespace tilewave::detail
