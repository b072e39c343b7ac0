#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include "suite.hpp"

namespace {

using namespace tilewave::bench;

constexpr std::string_view usage =
    R"(usage: tilewave-bench [gpu] [host] [cpu] [command] [--cliffs | --sizes] [--only TEXT]... [--runs N] [--json]

Times each operation beside a plain read or copy of as many bytes, and beside the peers that were built in.
  gpu      data on the GPU            cpu      all threads
  host     host data through the GPU  command  whole commands, file to file
With no section it runs all that this machine can. --only keeps the rows whose name contains TEXT.
  --cliffs  every type and awkward layouts instead, on the gpu or the cpu
  --sizes   sizes from 1 KiB up instead; for host, the device "auto" beside the faster of the two
)";

int run(const std::vector<std::string>& arguments) {
  suite::settings settings;
  std::vector<std::string> sections;
  std::string survey;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "gpu" || word == "host" || word == "cpu" || word == "command") {
      sections.push_back(word);
    } else if (word == "--cliffs" || word == "--sizes") {
      survey = word;
    } else if (word == "--json") {
      settings.is_json = true;
    } else if (word == "--only" && i + 1 < arguments.size()) {
      settings.filters.push_back(arguments[++i]);
    } else if (word == "--runs" && i + 1 < arguments.size()) {
      settings.runs = std::max(tilewave::parse_scalar(arguments[++i]).as<int>(), 1);
    } else {
      fmt::print(word == "--help" ? stdout : stderr, "{}", usage);
      return word == "--help" ? 0 : 2;
    }
  }
  if (sections.empty()) {
    if (tilewave::why_no_gpu().empty()) sections = {"gpu", "host"};
    sections.insert(sections.end(), {"cpu", "command"});
  }

  if (!settings.is_json) print_heading();
  std::vector<result> results;
  for (const std::string& section : sections) {
    suite all(section, settings);
    const bool is_in_place = section == "gpu" || section == "cpu";
    if (survey == "--cliffs") {
      if (is_in_place) cliff_rows(all);
    } else if (survey == "--sizes") {
      if (section != "command") size_rows(all, !is_in_place);
    } else if (section == "host") {
      host_rows(all);
    } else if (section == "command") {
      command_rows(all);
    } else {
      array_rows(all);
      functor_rows(all);
      call_rows(all);
      image_rows(all);
      geometry_rows(all);
      filter_rows(all);
    }
    results.insert(results.end(), all.results().begin(), all.results().end());
  }
  if (settings.is_json) print_json(results);
  return std::all_of(results.begin(), results.end(), [](const result& done) { return done.is_right; }) ? 0 : 1;
}

}  // namespace

int main(int count, char** words) try {
  return run({words + 1, words + count});
} catch (const std::exception& problem) {
  std::fputs(problem.what(), stderr);
  std::fputs("\n", stderr);
  return 1;
}
