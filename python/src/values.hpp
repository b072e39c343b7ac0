#pragma once

// The arguments of steps, from Python and back: one conversion for each `parameter_kind`. A value of the wrong
// form is refused here, by its keyword, since the library's complaint would name the command's option.

#include <string_view>

#include <tilewave/description.hpp>

#include "call.hpp"

namespace tilewave::python {

/// The argument `keyword` of `given`, or those that are the parameter's parts. `current` borrows the arrays.
argument_value read_value(const parameter_description& parameter, std::string_view keyword, call& current,
                          arguments& given);

/// What `read_value` would read as `value`. It holds no path or type of another library, and so it pickles.
nb::object to_python(const parameter_description& parameter, const argument_value& value);

nb::object operand_to_python(const operand& value);

/// One image, or a list or tuple of them.
std::vector<operand> read_repeated(std::string_view operation, std::string_view keyword, call& current,
                                   arguments& given);

}  // namespace tilewave::python
