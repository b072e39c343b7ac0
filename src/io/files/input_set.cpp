#include "io/files/input_set.hpp"

#include <algorithm>

#include "io/files/destination.hpp"
#include "io/reader.hpp"

namespace tilewave::detail {

void input_set::add(const std::shared_ptr<const file_reader>& input) {
  if (std::ranges::count(entries_, input, &entry::input) == 0)
    entries_.push_back({input, input->describe().notes.size()});
}

std::vector<std::string> input_set::take_new_notes() {
  std::vector<std::string> added;
  for (entry& each : entries_) {
    const std::vector<std::string>& notes = each.input->describe().notes;
    while (each.notes_taken < notes.size()) added.push_back(notes[each.notes_taken++]);
  }
  return added;
}

std::vector<const file_reader*> input_set::readers_of(const file_identity& file) const {
  std::vector<const file_reader*> readers;
  for (const entry& each : entries_) {
    if (each.input->identity() == file || std::ranges::count(each.input->describe().other_files, file) > 0)
      readers.push_back(each.input.get());
  }
  return readers;
}

bool input_set::lies_within(const std::filesystem::path& folder) const {
  return std::ranges::any_of(
      entries_, [&](const entry& each) { return way_within(folder, each.input->path()).value_or(".") != "."; });
}

}  // namespace tilewave::detail
