#include "outputs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "words.hpp"

namespace tilewave::cli {
namespace {

namespace fs = std::filesystem;

/// As the name of an input, it leaves the paths of the steps as they were typed.
constexpr std::string_view name_field = "{name}";

bool has_output(const request& asked) { return asked.operands.size() > 1; }

/// Whether each image of a folder has an OUTPUT of its own.
bool fills_folder(const request& asked) { return has_output(asked) && !asked.steps.gives_table(); }

/// The file that writing to `file` makes or replaces. A link is followed even if its target does not exist yet.
path target_of(path file) {
  constexpr int most_links = 40;
  std::error_code problem;
  for (int links = 0; links < most_links && fs::is_symlink(file, problem); ++links)
    file = file.parent_path() / fs::read_symlink(file, problem);
  path full = fs::weakly_canonical(fs::absolute(file, problem), problem);
  return problem ? file : full;
}

file_identity identity_of(const path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) == 0) return std::pair(status.st_dev, status.st_ino);
  return target_of(file);
}

/// What `file` shares with its sidecars, on a disk that ignores letter case too.
path family_of(const path& file) {
  std::string folded;
  for (const unsigned char each : (file.parent_path() / file.stem()).string()) {
    if (each < 128) folded += static_cast<char>(std::tolower(each));
  }
  return folded;
}

bool is_standard_output(const path& file) { return file == "-" || file == "/dev/stdout"; }

void check_format(const path& file, std::string_view advice) {
  std::error_code ignored;
  const bool takes_input_format = is_standard_output(file) || (!file.has_extension() && fs::is_other(file, ignored));
  if (!takes_input_format && !has_image_extension(file) && !has_table_extension(file)) {
    misuse("cannot tell the format of {}. {} one of these extensions: {}; or for a table {}.", file.string(), advice,
           fmt::join(image_extensions(), ", "), fmt::join(table_formats(), ", "));
  }
}

void check_kind_of_output(const request& asked) {
  const path output = asked.operands[1];
  const bool is_table = asked.steps.gives_table();
  const path named = asked.output.format.empty() ? output : path("a." + asked.output.format);
  if (!is_table && has_table_extension(named) && (!is_folder(output) || named != output))
    misuse("OUTPUT is a table, and the steps give an image. End with a step that gives a table, such as summarize.");
  if (is_table && (is_folder(output) || !output.has_filename() || has_image_extension(named))) {
    misuse("the steps give a table, so OUTPUT must be one file, as {}, or \"-\".", fmt::join(table_formats(), " or "));
  }
}

void check_folder_outputs(const request& asked) {
  if (fills_folder(asked)) {
    const path folder = asked.operands[1];
    std::error_code ignored;
    if (!is_folder(folder) && (folder == "-" || has_image_extension(folder) || fs::exists(folder, ignored))) {
      misuse(
          "INPUT is a folder, so OUTPUT must be one too, and {} is not. "
          "Name a folder, and choose the images' format with --format.",
          folder.string());
    }
  }
  const std::vector<path> of_one = asked.steps.saved_files("one");
  const std::vector<path> of_another = asked.steps.saved_files("another");
  for (std::size_t index = 0; index < of_one.size(); ++index) {
    const path& file = of_one[index];
    if (file != of_another[index]) continue;
    misuse("INPUT is a folder, so every image would be saved as {}. Put {{name}} in that path, as in \"{}\".",
           file.string(), (file.parent_path() / ("{name}-" + file.filename().string())).string());
  }
}

void check_standard_output(const request& asked, const std::vector<path>& outputs) {
  const auto takers = std::ranges::count_if(outputs, is_standard_output);
  if (takers > 1) misuse("standard output takes one output at most. Name a file for each of the others.");
  if (takers > 0 && !has_output(asked))
    misuse("standard output takes the figures, so no image can be saved there. Name a file.");
  const bool shows_table = takers > 0 && asked.steps.gives_table() && is_standard_output(outputs.back());
  if (takers > 0 && !shows_table && !asked.explain && isatty(STDOUT_FILENO))
    misuse("standard output is a terminal, which cannot show an image. Redirect it, or name a file.");
}

}  // namespace

void check_outputs(const request& asked) {
  const path input = asked.operands[0];
  if (has_output(asked) && asked.operands[1].find(name_field) != std::string::npos) {
    misuse("{{name}} is not filled in for OUTPUT, which is {}. Name {}, or write that path after \"save\".",
           asked.operands[1], asked.takes_folder() ? "a folder, in which each image keeps its name" : "the file");
  }
  std::vector<path> outputs = asked.steps.saved_files(asked.takes_folder() ? path(name_field) : input);
  for (const path& saved : outputs) check_format(saved, "Give it");
  if (has_output(asked)) check_kind_of_output(asked);
  if (asked.takes_folder()) check_folder_outputs(asked);
  if (asked.takes_folder() && !asked.steps.gives_table()) return;
  if (has_output(asked)) {
    const path output = asked.operands[1];
    if (is_folder(output)) misuse("OUTPUT must be a file, as INPUT is, and {} is a folder.", output.string());
    if (asked.output.format.empty()) check_format(output, "Give --format, or");
    outputs.push_back(output);
  }
  check_standard_output(asked, outputs);
}

output_claims::output_claims(const request& asked, const std::vector<folder_image>& images) : asked_(asked) {
  for (const folder_image& image : images) {
    if (image.image_name.empty() || !fills_folder(asked)) continue;
    // An image that keeps its name comes first, so that within one folder no input replaces another.
    const path output = output_of(image);
    if (output.filename() == image.file.filename() || !by_name_.contains(output)) by_name_[output] = image.file;
  }
  if (!asked.steps.saved_files(name_field).empty()) check_saves(images);
  if (fills_folder(asked) && asked.output.overwrite) check_operands(images);
}

void output_claims::check_operands(const std::vector<folder_image>& images) const {
  std::multimap<file_identity, path> readers;
  for (const folder_image& image : images) {
    if (image.image_name.empty()) continue;
    for (const path& file : asked_.steps.operand_files(image.file)) readers.emplace(identity_of(file), image.file);
  }
  for (const folder_image& image : images) {
    if (image.image_name.empty() || readers.empty()) continue;
    for (auto [at, end] = readers.equal_range(identity_of(output_of(image))); at != end; ++at) {
      if (at->second == image.file) continue;
      throw file_error(fmt::format("cannot replace {}, because it is read for {}. Move it out of the folder.",
                                   output_of(image).string(), at->second.string()));
    }
  }
}

void output_claims::check_saves(const std::vector<folder_image>& images) const {
  struct use {
    path image;
    std::string_view how;
  };
  std::multimap<file_identity, use> uses;
  for (const folder_image& image : images) {
    uses.emplace(identity_of(image.file), use{image.file, "is the input"});
    if (image.image_name.empty()) continue;
    for (const path& file : asked_.steps.operand_files(image.file))
      uses.emplace(identity_of(file), use{image.file, "is read for"});
    for (const path& file : all_outputs_of(image))
      uses.emplace(identity_of(file), use{image.file, "is also written for"});
  }
  if (has_output(asked_) && !fills_folder(asked_))
    uses.emplace(identity_of(asked_.operands[1]), use{asked_.operands[0], "is the table of"});
  for (const folder_image& image : images) {
    if (image.image_name.empty()) continue;
    for (const path& saved : asked_.steps.saved_files(image.file)) {
      for (auto [at, end] = uses.equal_range(identity_of(saved)); at != end; ++at) {
        const auto& [other, how] = at->second;
        if (other == image.file) continue;
        throw file_error(fmt::format("cannot save {} for {}, because it {} {}. Rename one of them, or save elsewhere.",
                                     saved.string(), image.file.string(), how, other.string()));
      }
    }
  }
}

path output_claims::output_of(const folder_image& image) const {
  const std::string& format = asked_.output.format;
  path name = image.image_name;
  if (format == "ome.zarr" && extension_of(name.stem()) == "ome") name = name.stem();
  const bool is_variant = !contains(image_extensions(), format) && format_named(format) != nullptr;
  if (!format.empty()) name.replace_extension(is_variant ? format_named(format)->extensions.front() : format);
  return asked_.operands[1] / name;
}

std::vector<path> output_claims::all_outputs_of(const folder_image& image) const {
  std::vector<path> outputs = asked_.steps.saved_files(image.file);
  if (fills_folder(asked_)) outputs.push_back(output_of(image));
  return outputs;
}

bool output_claims::are_apart(const std::vector<folder_image>& images) const {
  std::map<file_identity, const folder_image*> users;
  for (const folder_image& image : images) {
    std::vector<path> files = image.image_name.empty() ? std::vector<path>{} : all_outputs_of(image);
    if (files.empty()) continue;
    files.push_back(image.file);
    for (const path& file : files) {
      for (const file_identity& key :
           std::array<file_identity, 3>{identity_of(file), family_of(file), family_of(target_of(file))}) {
        if (users.emplace(key, &image).first->second != &image) return false;
      }
    }
  }
  return true;
}

void output_claims::claim(const folder_image& image) const {
  for (const path& output : all_outputs_of(image)) {
    const auto written = written_.find(identity_of(output));
    const auto named = by_name_.find(output);
    const path& owner = written != written_.end() ? written->second
                        : named != by_name_.end() ? named->second
                                                  : image.file;
    if (owner != image.file) {
      throw file_error(fmt::format("{} was left out, because {} goes to {} too. Rename one of them.",
                                   image.file.string(), owner.string(), output.string()));
    }
  }
}

void output_claims::record(const folder_image& image) {
  for (const path& output : all_outputs_of(image)) written_[identity_of(output)] = image.file;
}

}  // namespace tilewave::cli
