#pragma once

#include "io/format.hpp"

namespace tilewave::detail {

/// Reads samples that follow each other in the file, straight into the caller's memory.
class raw_reader : public format_reader {
 public:
  /// The samples that `described` lists start at `offset`. Throws if the file is too short for them.
  raw_reader(input_file& file, header described, i64 offset, std::endian order);

  void read(i64 first, i64 count, std::byte* into) override;

 private:
  input_file* file_;
  raw_samples layout_;
};

}  // namespace tilewave::detail
