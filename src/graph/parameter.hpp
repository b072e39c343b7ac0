#pragma once

// How a member of a struct of options is an argument of a step.

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include <tilewave/description.hpp>

#include "core/check.hpp"

namespace tilewave::detail {

/// `value`, with a word in the parameter's own spelling. Refuses one of another kind, or with too few or many numbers.
argument_value checked_argument(const checker& check, const step_description& step,
                                const parameter_description& parameter, const argument_value& value);

/// As a recipe has it: "--sigma", or the placeholder of one that is positional.
std::string spelling_of(const parameter_description& parameter);

/// Whether two arguments would give the same bits. Operands never count as the same.
bool is_same_argument(const argument_value& first, const argument_value& second);

inline const std::vector<scalar>& numbers_in(const argument_value& value) {
  return std::get<std::vector<scalar>>(value);
}

/// `describe` completes a parameter's description from the member's type, `get` reads the member, and `set` makes one
/// of an argument that has been checked.
template <class T>
struct member_traits;

/// A member that is one alternative of an argument.
template <class T, parameter_kind Kind>
struct plain_member {
  static void describe(parameter_description& parameter) {
    if (parameter.kind == parameter_kind::flag) parameter.kind = Kind;
  }
  static argument_value get(const T& member, const parameter_description&) {
    return argument_value(std::in_place_type<T>, member);
  }
  static T set(const argument_value& value, const parameter_description&) { return std::get<T>(value); }
};

template <>
struct member_traits<bool> : plain_member<bool, parameter_kind::flag> {};
template <>
struct member_traits<dtype> : plain_member<dtype, parameter_kind::type> {};
template <>
struct member_traits<std::string> : plain_member<std::string, parameter_kind::name> {};
template <>
struct member_traits<operand> : plain_member<operand, parameter_kind::image> {};

template <class T>
concept number_member = std::same_as<T, double> || std::same_as<T, std::int64_t> || std::same_as<T, scalar>;

template <number_member T>
struct member_traits<T> {
  static void describe(parameter_description& parameter) {
    parameter.kind = std::same_as<T, std::int64_t> ? parameter_kind::integers : parameter_kind::numbers;
  }
  static argument_value get(const T& member, const parameter_description&) { return std::vector{scalar(member)}; }
  static T set(const argument_value& value, const parameter_description&) { return from(numbers_in(value)[0]); }
  static T from(const scalar& number) {
    if constexpr (std::same_as<T, scalar>) {
      return number;
    } else {
      return number.as<T>();
    }
  }
};

template <number_member T>
struct member_traits<std::vector<T>> {
  static void describe(parameter_description& parameter) { member_traits<T>::describe(parameter); }
  static argument_value get(const std::vector<T>& member, const parameter_description&) {
    return member.empty() ? argument_value() : argument_value(std::vector<scalar>(member.begin(), member.end()));
  }
  static std::vector<T> set(const argument_value& value, const parameter_description&) {
    std::vector<T> member(numbers_in(value).size());
    std::ranges::transform(numbers_in(value), member.begin(), member_traits<T>::from);
    return member;
  }
};

template <number_member T, std::size_t Count>
struct member_traits<std::array<T, Count>> {
  static void describe(parameter_description& parameter) {
    member_traits<T>::describe(parameter);
    parameter.fewest = parameter.most = Count;
  }
  static argument_value get(const std::array<T, Count>& member, const parameter_description&) {
    return std::vector<scalar>(member.begin(), member.end());
  }
  static std::array<T, Count> set(const argument_value& value, const parameter_description&) {
    std::array<T, Count> member{};
    std::ranges::transform(numbers_in(value), member.begin(), member_traits<T>::from);
    return member;
  }
};

template <>
struct member_traits<interval> {
  static void describe(parameter_description& parameter) { member_traits<std::array<scalar, 2>>::describe(parameter); }
  static argument_value get(const interval& member, const parameter_description&) {
    return member ? argument_value(std::vector{member.low(), member.high()}) : argument_value();
  }
  static interval set(const argument_value& value, const parameter_description&) {
    return {numbers_in(value)[0], numbers_in(value)[1]};
  }
};

/// An enumeration, whose members are in the order of the parameter's words.
template <class T>
  requires(std::is_enum_v<T> && !std::same_as<T, dtype>)
struct member_traits<T> {
  static void describe(parameter_description& parameter) { parameter.kind = parameter_kind::word; }
  static argument_value get(T member, const parameter_description& parameter) {
    return parameter.words.at(static_cast<std::size_t>(member));
  }
  static T set(const argument_value& value, const parameter_description& parameter) {
    return static_cast<T>(std::ranges::find(parameter.words, std::get<std::string>(value)) - parameter.words.begin());
  }
};

/// An axis.
template <>
struct member_traits<char> {
  static void describe(parameter_description& parameter) { parameter.kind = parameter_kind::word; }
  static argument_value get(char member, const parameter_description&) { return std::string{member}; }
  static char set(const argument_value& value, const parameter_description&) { return std::get<std::string>(value)[0]; }
};

/// If the parameter has a word, that stands for the empty member.
template <class T>
struct member_traits<std::optional<T>> {
  static void describe(parameter_description& parameter) { member_traits<T>::describe(parameter); }
  static argument_value get(const std::optional<T>& member, const parameter_description& parameter) {
    if (member) return member_traits<T>::get(*member, parameter);
    return parameter.words.empty() ? argument_value() : argument_value(parameter.words[0]);
  }
  static std::optional<T> set(const argument_value& value, const parameter_description& parameter) {
    if (std::holds_alternative<std::string>(value)) return std::nullopt;
    return member_traits<T>::set(value, parameter);
  }
};

/// A parameter that every call gives, by position in a recipe and in a function.
inline parameter_description positional(parameter_description parameter) {
  parameter.is_required = parameter.is_positional = parameter.is_leading = true;
  return parameter;
}

}  // namespace tilewave::detail
