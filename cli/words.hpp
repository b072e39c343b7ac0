#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace tilewave::cli {

template <class Word>
bool contains(const std::vector<Word>& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Lowers ASCII letters.
std::string lower_case(std::string_view text);

/// ` Did you mean "stretch"?` for the candidate that `typed` is most likely a slip for, or nothing if none is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace tilewave::cli
