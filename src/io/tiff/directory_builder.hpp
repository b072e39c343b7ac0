#pragma once

#include <map>
#include <memory>

#include "io/tiff/directory.hpp"

namespace tilewave::detail {

/// A directory to be written, in the machine's byte order. A tag without values is left out.
class directory_builder {
 public:
  /// `word` is the bytes in an offset: 4, or 8 for BigTIFF.
  explicit directory_builder(i64 word) : word_(word) {}

  [[nodiscard]] i64 word() const { return word_; }
  [[nodiscard]] bool empty() const { return fields_.empty(); }

  void add(tag name, field_type type, i64 count, byte_span values);

  template <class T>
  void add_all(tag name, field_type type, const std::vector<T>& values) {
    add(name, type, std::ssize(values), std::as_bytes(std::span(values)));
  }

  void add_shorts(tag name, const std::vector<u16>& values) { add_all(name, field_type::shorts, values); }
  void add_long(tag name, i64 value) { add_all(name, field_type::longs, std::vector{static_cast<u32>(value)}); }
  void add_offsets(tag name, const std::vector<i64>& values);
  void add_text(tag name, const std::string& text);
  void erase(tag name) { fields_.erase(name); }

  /// A field of another file, unless it is of a type that holds offsets or that classic TIFF lacks.
  void add_copy(const tiff_directory& from, tag name);

  /// A directory to which the tag points. It must have the same `word`.
  void add_directory(tag name, directory_builder child);

  /// The directory and its values, to be written at `offset`. Unless `is_last`, another follows at once.
  [[nodiscard]] byte_vector encode(i64 offset, bool is_last) const;

 private:
  struct field {
    field_type type;
    i64 count;
    byte_vector values;
    std::shared_ptr<const directory_builder> child{};
  };

  i64 word_;
  std::map<tag, field> fields_;
};

/// A file's header. It has 16 bytes in both kinds of TIFF, so that the choice can wait until the size is known.
byte_vector tiff_header(i64 word, i64 first_directory);
inline constexpr i64 tiff_header_bytes = 16;

}  // namespace tilewave::detail
