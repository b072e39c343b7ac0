#include "io/pending_file.hpp"

#include "io/fault.hpp"

namespace tilewave::detail {

std::string output_name(const std::filesystem::path& path) { return path == "-" ? "standard output" : path.string(); }

pending_file::pending_file(const std::filesystem::path& path) : name_(output_name(path)) {}
pending_file::~pending_file() = default;

void pending_file::set_aside() {
  finish();
  naming_file("write", name_, [&] {
    output_->prepare();
    output_->close();
  });
  is_set_aside_ = true;
}

void publish(std::span<pending_file* const> files) {
  for (pending_file* each : files) each->finish();
  for (pending_file* each : files) {
    if (!each->is_set_aside_) naming_file("write", each->name_, [&] { each->output_->prepare(); });
  }
  try {
    for (pending_file* each : files) {
      naming_file("write", each->name_, [&] { each->output_->take_name(each != files.back()); });
    }
  } catch (const std::exception& failure) {
    std::string stuck;
    for (std::size_t count = files.size(); count > 0; --count) stuck += files[count - 1]->output_->give_name_back();
    if (!stuck.empty()) throw file_error(failure.what() + escaped(stuck));
    throw;
  }
  for (pending_file* each : files) each->output_->drop_old_file();
}

}  // namespace tilewave::detail
