#include <tilewave/table.hpp>

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "core/check.hpp"
#include "core/types.hpp"

namespace tilewave {

using namespace detail;

namespace {

i64 length_of(const table_column& column) {
  const auto* const text = std::get_if<std::vector<std::string>>(&column.values);
  return text != nullptr ? std::ssize(*text) : std::get<array>(column.values).size();
}

template <class Values>
const Values& values_named(const std::vector<table_column>& columns, std::string_view name, const char* kind) {
  const auto found = std::ranges::find(columns, name, &table_column::name);
  if (found == columns.end()) {
    std::vector<std::string> known(columns.size());
    std::ranges::transform(columns, known.begin(), &table_column::name);
    checker("table").refuse("there is no column \"{}\", only {}.", name, fmt::join(known, ", "));
  }
  if (!std::holds_alternative<Values>(found->values))
    checker("table").refuse("the column \"{}\" does not hold {}.", name, kind);
  return std::get<Values>(found->values);
}

}  // namespace

table::table(std::vector<table_column> columns) : columns_(std::move(columns)) {
  const checker check("table");
  if (columns_.empty()) check.refuse("it needs at least one column.");
  std::set<std::string_view> names;
  for (const table_column& column : columns_) {
    if (!names.insert(column.name).second) check.refuse("two columns have the name \"{}\".", column.name);
    if (const auto* numbers = std::get_if<array>(&column.values); numbers != nullptr && numbers->rank() != 1)
      check.refuse("the column \"{}\" has {} axes. It must have one.", column.name, numbers->rank());
    if (length_of(column) != rows()) {
      check.refuse("the column \"{}\" has {} rows, and \"{}\" has {}.", column.name, length_of(column),
                   columns_[0].name, rows());
    }
  }
}

std::int64_t table::rows() const { return length_of(columns_[0]); }

const array& table::numbers(std::string_view name) const { return values_named<array>(columns_, name, "numbers"); }

const std::vector<std::string>& table::text(std::string_view name) const {
  return values_named<std::vector<std::string>>(columns_, name, "text");
}

const std::vector<std::string>& table_formats() {
  static const std::vector<std::string> all{"csv", "tsv", "json"};
  return all;
}

}  // namespace tilewave
