#include "io/table/table_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include <tilewave/json.hpp>

#include "core/scalar.hpp"
#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/files/output_file.hpp"

namespace tilewave::detail {
namespace {

constexpr std::size_t most_held = 256 * kib;

char separator_for(const std::filesystem::path& path, const write_options& options) {
  std::string word = lower_case(options.format.empty() ? path.extension().string() : options.format);
  if (word.starts_with('.')) word.erase(0, 1);
  if (!word.empty() && std::ranges::count(table_formats(), word) == 0) {
    fail("cannot write {}: the result is a table, which \"{}\" cannot hold. Use one of {}.", output_name(path), word,
         fmt::join(table_formats(), ", "));
  }
  if (options.quality || !options.compression.empty())
    fail("cannot write {}: a table has no quality or compression. Leave it out.", output_name(path));
  if (options.pyramid || !options.chunks.empty() || options.zarr_version)
    fail("cannot write {}: a table has no chunks or levels. Leave that out.", output_name(path));
  return word == "json" ? '\0' : word == "tsv" ? '\t' : ',';
}

/// A spreadsheet takes such a cell for a formula, even in quotes.
bool starts_formula(std::string_view text) {
  const std::string_view start = trimmed(text);
  return !start.empty() && std::string_view("=+-@").find(start[0]) != std::string_view::npos;
}

}  // namespace

void table_file::check(const std::filesystem::path& path, const write_options& options) {
  separator_for(path, options);
  naming_file("write", output_name(path), [&] { return find_destination(path, options.overwrite); });
}

table_file::table_file(const std::filesystem::path& path, std::vector<std::string> columns,
                       const write_options& options, const io_limits& limits)
    : pending_file(path), columns_(std::move(columns)), separator_(separator_for(path, options)) {
  naming_file("write", name_, [&] {
    const destination target = find_destination(path, options.overwrite);
    is_terminal_ = target.open_descriptor && isatty(*target.open_descriptor) != 0;
    file_ = &start<output_file>(target, limits);
  });
  if (separator_ == 0) return;
  for (const std::string& name : columns_) text_ += text_cell(name) + (&name == &columns_.back() ? '\n' : separator_);
}

std::string table_file::text_cell(std::string_view text) const {
  if (separator_ == 0) return json::string(text);
  std::string shown = (starts_formula(text) ? "'" : "") + (is_terminal_ ? escaped(text) : std::string(text));
  // A spreadsheet may split at any of these, whatever the file's own separator is.
  if (shown.find_first_of(",;\t\"\r\n") == std::string::npos && trimmed(shown) == shown && !shown.empty()) return shown;
  for (std::size_t at = 0; (at = shown.find('"', at)) != std::string::npos; at += 2) shown.insert(at, 1, '"');
  return '"' + shown + '"';
}

std::string table_file::cell(const table_column* column, i64 row) const {
  // Readers skip a line that is blank.
  const char* const undefined = separator_ == 0 ? "null" : columns_.size() == 1 ? "\"\"" : "";
  if (column == nullptr) return undefined;
  if (const auto* text = std::get_if<std::vector<std::string>>(&column->values))
    return text_cell((*text)[static_cast<std::size_t>(row)]);
  const auto& numbers = std::get<array>(column->values);
  const dtype type = numbers.type();
  const scalar value = load_scalar(type, static_cast<const std::byte*>(numbers.data()) + row * size_of(type));
  if (value == column->nodata || (is_float(type) && std::isnan(value.as<double>()))) return undefined;
  if (type == dtype::boolean) return value != 0 ? "true" : "false";
  return separator_ != 0 && is_float(type) && std::isinf(value.as<double>()) ? to_string(value) : json::number(value);
}

void table_file::append(const table& rows, std::optional<std::string_view> first_cell) {
  std::vector<const table_column*> sources(columns_.size());
  for (const table_column& column : rows.columns()) {
    const auto place = std::find(columns_.begin() + (first_cell ? 1 : 0), columns_.end(), column.name);
    if (place == columns_.end()) fail("cannot write {}: it has no column \"{}\".", name_, column.name);
    sources[static_cast<std::size_t>(place - columns_.begin())] = &column;
  }
  std::vector<std::string> before(columns_.size(), std::string{separator_});
  before[0].clear();
  for (std::size_t i = 0; separator_ == 0 && i < columns_.size(); ++i)
    before[i] = fmt::format("{}{}: ", i == 0 ? "  {" : ", ", json::string(columns_[i]));
  const std::string same = first_cell ? text_cell(*first_cell) : "";

  for (i64 row = 0; row < rows.rows(); ++row) {
    if (separator_ == 0) text_ += std::exchange(has_rows_, true) ? ",\n" : "[\n";
    for (std::size_t i = 0; i < sources.size(); ++i)
      text_.append(before[i]).append(i == 0 && first_cell ? same : cell(sources[i], row));
    text_ += separator_ == 0 ? '}' : '\n';
    if (text_.size() >= most_held) flush();
  }
}

void table_file::flush() {
  file_->limits().check_cancelled();
  naming_file("write", name_, [&] { file_->append(std::as_bytes(std::span(text_))); });
  text_.clear();
}

void table_file::finish() {
  if (std::exchange(is_finished_, true)) return;
  if (separator_ == 0) text_ += has_rows_ ? "\n]\n" : "[]\n";
  flush();
  naming_file("write", name_, [&] { file_->finish(); });
}

}  // namespace tilewave::detail
