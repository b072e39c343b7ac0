#pragma once

// From one word to a typed value, and back.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include <tilewave/command_line.hpp>

namespace tilewave::detail {

/// Throws `invalid_argument`, naming the step and the argument, for a word that is not of the argument's kind.
argument_value read_value(const step_description& step, const written_argument& argument, std::string_view word);

/// A name for "@NAME", and otherwise a file.
operand read_image(std::string_view word, bool is_listed = false);

/// With "./" in front if it would pass for a name, a number or an option, or in a list of images for a step. Reading
/// takes that off again.
std::string file_word(const std::filesystem::path& file, bool is_listed = false);

/// A double always has a point or an exponent, so that it is read as one.
std::string numbers_word(std::span<const scalar> numbers, char separator);

/// Whether a word after a step's image is one more of them, and not the next step.
inline bool continues_images(std::string_view word) { return word.find_first_of("@./") != std::string_view::npos; }

}  // namespace tilewave::detail
