#pragma once

#include <functional>
#include <string>
#include <vector>

#include <tilewave/json.hpp>

#include "console.hpp"
#include "files.hpp"

namespace tilewave::cli {

struct folder_image {
  path file;
  path image_name;      ///< The file's name, with its format's extension added if it has none of an image.
  std::string fault{};  ///< Why it cannot be read, if listing it has shown that. It then has no `image_name`.
};

/// The images directly in `folder`, in order of name: the files with the extension or the content of a picture, in any
/// format. Hidden files are left out, and a note names whatever else is. Throws `file_error` if there is no image.
std::vector<folder_image> images_in(const path& folder, const executor& on, console& user);

/// Throws `error` unless `failures` is zero.
void require_no_failures(std::size_t failures, std::size_t images);

/// What `stats` or `info` has to say of one file: text, or with --json the members of an object.
struct description {
  std::string text{};
  json::members members{};
};

/// Prints the description of INPUT, or of each image in it if it is a folder: with --json, a list that names the files.
void print_descriptions(const request& asked, const executor& on, console& user,
                        const std::function<description(const path&, const executor&)>& describe);

}  // namespace tilewave::cli
