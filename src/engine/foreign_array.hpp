#pragma once

// Arrays that another library keeps, and reads or writes box by box. Many threads call the functions at once.

#include <filesystem>
#include <functional>
#include <memory>

#include "engine/file.hpp"

namespace tilewave::detail {

struct foreign_array {
  dtype type = dtype::u8;
  shape lengths;
  shape chunk;  ///< What it reads or writes as one.
  u64 identity = 0;
  std::filesystem::path folder{};       ///< Of one that is a local store.
  std::optional<image_info> meaning{};  ///< If it is more than a bare array.
};

file_identity identity_of(const foreign_array& array);

std::shared_ptr<file_reader> reader_for(const foreign_array& array, std::function<void(const box&, std::byte*)> read);

/// Gathers a result into the array's chunks. `write` gets each once, in C order within it.
class foreign_sink final : public encoder_sink {
 public:
  foreign_sink(context& call, const foreign_array& array, std::function<void(const box&, const std::byte*)> write);

 private:
  [[nodiscard]] const output_plan& planned() const override { return plan_; }
  [[nodiscard]] writer& encoder() const override { return *encoder_; }

  output_plan plan_;
  std::unique_ptr<writer> encoder_;
};

}  // namespace tilewave::detail
