#include <unistd.h>

#include <optional>
#include <utility>

#include <fmt/format.h>

#include "commands.hpp"
#include "signals.hpp"
#include "turns.hpp"
#include "words.hpp"

namespace tilewave::cli {
namespace {

namespace fs = std::filesystem;

run_options options_of(const request& asked) {
  return {.input = asked.input, .output = asked.output, .dry_run = asked.explain};
}

/// Creates a folder if it is missing, and takes it away again if nothing was put in it.
class output_folder {
 public:
  explicit output_folder(path folder) : folder_(std::move(folder)) {
    std::error_code problem;
    created_ = fs::create_directories(folder_, problem);
    if (problem) throw file_error(fmt::format("cannot create the folder {}: {}.", folder_.string(), problem.message()));
  }
  output_folder(const output_folder&) = delete;
  output_folder& operator=(const output_folder&) = delete;
  ~output_folder() {
    if (created_) rmdir(folder_.c_str());
  }

 private:
  path folder_;
  bool created_ = false;
};

void run_folder(const request& asked, console& user) {
  const path folder = asked.operands[1];
  const bool exists = is_folder(folder);
  const executor on = user.make_executor(asked);
  const std::vector<folder_image> images = images_in(asked.operands[0], on, user);
  output_claims outputs(asked, images);

  // A plan creates nothing, yet it checks that its output could be written, so it is shown a folder that is there.
  run_options options = options_of(asked);
  const bool stand_in = asked.explain && !exists;
  options.output.overwrite |= stand_in;
  const output_folder destination(stand_in ? fs::temp_directory_path() : folder);

  const std::size_t failures =
      for_each_image(asked, images, outputs, user, [&](const folder_image& image, const executor& own) {
        const path output = outputs.output_of(image);
        asked.steps.run(image.file, stand_in ? fs::temp_directory_path() / output.filename() : output, options, own);
        return nullptr;
      });
  require_no_failures(failures, images.size());
}

/// Those of every image's table, each once. An image that fails here is reported when its turn comes.
std::vector<std::string> all_columns(const request& asked, const std::vector<folder_image>& images) {
  std::vector<std::string> all;
  for (const folder_image& image : images) {
    if (stop_requested()) break;
    try {
      for (std::string& name : asked.steps.columns(image.file, asked.input)) {
        if (!contains(all, name)) all.push_back(std::move(name));
      }
    } catch (const error&) {
      continue;
    }
  }
  return all;
}

void gather_folder(const request& asked, console& user) {
  const executor on = user.make_executor(asked);
  const std::vector<folder_image> images = images_in(asked.operands[0], on, user);
  output_claims outputs(asked, images);
  std::optional<table_gatherer> gathered;
  const write_options written{.format = asked.output.format, .overwrite = asked.output.overwrite};
  if (!asked.explain) gathered.emplace(asked.operands[1], all_columns(asked, images), written, on);

  const std::size_t failures =
      for_each_image(asked, images, outputs, user, [&](const folder_image& image, const executor& own) {
        return [&, rows = asked.steps.tabulate(image.file, options_of(asked), own)] {
          if (gathered) gathered->add(image.file.filename().string(), rows);
        };
      });
  if (gathered && failures < images.size()) gathered->finish();
  require_no_failures(failures, images.size());
}

}  // namespace

void run_command(const request& asked, console& user) {
  check_outputs(asked);
  if (asked.takes_folder() && asked.steps.gives_table()) {
    gather_folder(asked, user);
  } else if (asked.takes_folder()) {
    run_folder(asked, user);
  } else {
    asked.steps.run(asked.operands[0], asked.operands[1], options_of(asked), user.make_executor(asked));
  }
}

}  // namespace tilewave::cli
