#include "values.hpp"

#include <algorithm>
#include <limits>

namespace tilewave::python {
namespace {

scalar checked_number(const parameter_description& parameter, std::string_view keyword, const arguments& given,
                      const scalar& value) {
  return parameter.kind == parameter_kind::integers ? scalar(given.to_integer(keyword, value)) : value;
}

std::string count_in_words(const parameter_description& parameter) {
  std::string fewest = std::to_string(parameter.fewest);
  if (parameter.most == parameter.fewest) return fewest;
  return parameter.most == std::numeric_limits<int>::max() ? fewest + " or more"
                                                           : fewest + " to " + std::to_string(parameter.most);
}

argument_value read_parts(const parameter_description& parameter, arguments& given) {
  const auto is_given = [&](const std::string& part) { return given.find(part).is_valid(); };
  if (!parameter.is_required && std::ranges::none_of(parameter.parts, is_given)) return {};
  std::vector<scalar> values;
  for (const std::string& part : parameter.parts) {
    given.require(part);
    values.push_back(checked_number(parameter, part, given, *given.compared(part, parameter.inexact)));
  }
  return values;
}

/// A string or a slice, or a list or tuple that has some, with separators between. Empty for anything else.
std::string names_in(const parameter_description& parameter, nb::handle value) {
  if (PyUnicode_Check(value.ptr())) return nb::cast<nb::str>(value).c_str();
  if (PySlice_Check(value.ptr())) {
    std::string bounds;
    for (const char* part : {"start", "stop", "step"}) {
      const nb::object bound = value.attr(part);
      bounds.append(":").append(bound.is_none() ? "" : nb::str(nb::handle(bound)).c_str());
    }
    return bounds.substr(1);
  }
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return {};
  std::string names;
  bool has_text = false;
  for (const nb::handle item : value) {
    const bool is_text = PyUnicode_Check(item.ptr()) || PySlice_Check(item.ptr());
    if (!is_text && !is_number(item)) return {};
    has_text |= is_text;
    names += parameter.separator;
    names += is_text ? names_in(parameter, item) : nb::str(item).c_str();
  }
  return has_text ? names.substr(1) : "";
}

argument_value read_numbers(const parameter_description& parameter, std::string_view keyword, arguments& given) {
  if (std::string names = parameter.takes_names || parameter.takes_unit ? names_in(parameter, given.find(keyword)) : "";
      !names.empty())
    return names;
  if (!parameter.words.empty() && PyUnicode_Check(given.find(keyword).ptr()))
    return parameter.words[given.choice(keyword, parameter.words, "numeric")];
  std::vector<scalar> values =
      parameter.most == 1 ? std::vector{*given.compared(keyword, parameter.inexact)} : given.numbers(keyword);
  if (std::ssize(values) < parameter.fewest || std::ssize(values) > parameter.most) {
    given.refuse(PyExc_ValueError, keyword,
                 "must be " + count_in_words(parameter) + " numbers, not " + std::to_string(values.size()) + ".");
  }
  for (scalar& value : values) value = checked_number(parameter, keyword, given, value);
  return values;
}

std::vector<scalar> read_rows(const parameter_description& parameter, std::string_view keyword, arguments& given) {
  const nb::object table = kinds_function("rows_of")(given.find(keyword));
  const borrowed lent = borrow(given, keyword, table, false);
  const view& rows = lent.elements;
  if (rows.size() > 0 && (rows.rank() != 2 || rows.shape()[1] != parameter.most)) {
    given.refuse(PyExc_ValueError, keyword,
                 "must be rows of " + std::to_string(parameter.most) + " numbers, not of the shape " +
                     nb::repr(table.attr("shape")).c_str() + ".");
  }
  const auto* const first = static_cast<const double*>(rows.data());
  return {first, first + rows.size()};
}

nb::object numbers_to_python(const parameter_description& parameter, const std::vector<scalar>& values) {
  if (parameter.kind == parameter_kind::rows) {
    const array rows(dtype::f64, {std::ssize(values) / parameter.most, parameter.most});
    std::ranges::transform(values, static_cast<double*>(rows.data()), &scalar::as<double>);
    return values.empty() ? nb::object(nb::tuple()) : to_numpy(rows);
  }
  if (values.size() == 1) return to_python(values[0]);
  nb::list items;
  for (const scalar& value : values) items.append(to_python(value));
  return nb::tuple(items);
}

/// Python's name, which is never the "u8" that it refuses.
nb::object type_to_python(dtype type) { return kinds_function("numpy_type")(to_python(to_string(type))).attr("name"); }

nb::object path_to_python(const std::string& path) {
  return from_file_text(path.starts_with('@') ? "./" + path : path);
}

}  // namespace

argument_value read_value(const parameter_description& parameter, std::string_view keyword, call& current,
                          arguments& given) {
  if (!parameter.parts.empty()) return read_parts(parameter, given);
  const nb::handle value = parameter.is_required ? given.require(keyword) : given.find(keyword);
  if (!value) return {};
  switch (parameter.kind) {
    case parameter_kind::flag: return given.flag(keyword);
    case parameter_kind::numbers:
    case parameter_kind::integers: return read_numbers(parameter, keyword, given);
    case parameter_kind::word: return parameter.words[given.choice(keyword, parameter.words)];
    case parameter_kind::name: {
      const std::string names = parameter.takes_names ? names_in(parameter, value) : "";
      return names.empty() ? given.text(keyword) : names;
    }
    case parameter_kind::type: return *given.type(keyword);
    case parameter_kind::image: return current.image_operand(given, keyword);
    case parameter_kind::operand: return current.operand_input(given, keyword);
    case parameter_kind::rows:
      return is_path(value) ? argument_value(current.operand_input(given, keyword))
                            : read_rows(parameter, keyword, given);
    case parameter_kind::path: break;
  }
  return given.path(keyword).string();
}

std::vector<operand> read_repeated(std::string_view operation, std::string_view keyword, call& current,
                                   arguments& given) {
  const nb::handle value = given.require(keyword);
  std::vector<operand> images;
  const bool is_list = PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
  const nb::object items = is_list ? nb::borrow(value) : nb::make_tuple(value);
  for (const nb::handle item : items) {
    nb::dict one;
    one[to_python(keyword)] = item;
    arguments alone(operation, one);
    images.push_back(current.image_operand(alone, keyword));
  }
  return images;
}

nb::object to_python(const parameter_description& parameter, const argument_value& value) {
  if (const auto* const flag = std::get_if<bool>(&value)) return nb::bool_(*flag);
  if (const auto* const numbers = std::get_if<std::vector<scalar>>(&value))
    return numbers_to_python(parameter, *numbers);
  if (const auto* const text = std::get_if<std::string>(&value))
    return parameter.kind == parameter_kind::path ? path_to_python(*text) : to_python(*text);
  if (const auto* const type = std::get_if<dtype>(&value)) return type_to_python(*type);
  if (const auto* const other = std::get_if<operand>(&value)) return operand_to_python(*other);
  return parameter.kind == parameter_kind::flag ? nb::object(nb::bool_(false)) : nb::none();
}

nb::object operand_to_python(const operand& value) {
  if (const auto* const number = std::get_if<scalar>(&value.value())) return to_python(*number);
  if (const auto* const file = std::get_if<std::filesystem::path>(&value.value())) return path_to_python(*file);
  if (const auto* const name = std::get_if<named>(&value.value())) return to_python('@' + name->name);
  return call::source_of(value);
}

}  // namespace tilewave::python
