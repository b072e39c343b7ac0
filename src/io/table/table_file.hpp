#pragma once

#include <string>
#include <vector>

#include <tilewave/file.hpp>

#include "io/files/output_file.hpp"
#include "io/pending_file.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {

/// A table as CSV, TSV or JSON.
class table_file final : public pending_file {
 public:
  /// Throws for what is known to stop the writing, and creates nothing.
  static void check(const std::filesystem::path& path, const write_options& options);

  table_file(const std::filesystem::path& path, std::vector<std::string> columns, const write_options& options,
             const io_limits& limits);

  /// The arrays are contiguous and on the host. Columns are found by name, and one that is lacking is undefined.
  /// `first_cell` stands for all of the first column.
  void append(const table& rows, std::optional<std::string_view> first_cell = std::nullopt);

  void finish() override;

 private:
  [[nodiscard]] std::string text_cell(std::string_view text) const;
  [[nodiscard]] std::string cell(const table_column* column, i64 row) const;
  void flush();

  output_file* file_ = nullptr;
  std::vector<std::string> columns_;
  char separator_;  ///< Zero for JSON.
  bool is_terminal_ = false;
  bool has_rows_ = false;
  bool is_finished_ = false;
  std::string text_;
};

}  // namespace tilewave::detail
