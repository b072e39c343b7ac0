#pragma once

// Files as sources and sinks of boxes.

#include <filesystem>
#include <memory>
#include <span>

#include <tilewave/file.hpp>

#include "engine/sink.hpp"
#include "io/files/destination.hpp"  // is_same_file
#include "io/files/replacement.hpp"
#include "io/files/spool.hpp"  // spool_room
#include "io/reader.hpp"
#include "io/sequence/output.hpp"
#include "io/table/table_file.hpp"

namespace tilewave::detail {

/// The part of the budget that a codec may use, and the way to cancel it. It must not outlive `call`.
io_limits limits_for(context& call);

/// The samples of an open file, in the image's own order.
node_ptr file_node(context& call, const std::shared_ptr<file_reader>& source);

/// Creates nothing, and throws for whatever is known to stop the writing: the format cannot hold the image, the file
/// exists, its folder is missing or closed, or it is an input of `call` with images that are not read. So make the
/// nodes of all inputs first.
output_plan check_output(context& call, const image_info& image, const std::filesystem::path& path,
                         const write_options& options);

/// Hands boxes to an encoder on the host.
class encoder_sink : public sink {
 public:
  encoder_sink(dtype type, const shape& lengths) : type_(type), lengths_(lengths) {}

  std::byte* open(lane& on, const box& region) const final;
  void close(lane& on, const box& region, const std::byte* written) const final;
  void survey_output(const shape& extent, demand& need) const final;

 protected:
  [[nodiscard]] virtual const output_plan& planned() const = 0;
  [[nodiscard]] virtual writer& encoder() const = 0;

 private:
  dtype type_;
  shape lengths_;
};

/// A result on its way to a file, which appears only on `publish`. Until then, a failure or this object's end leaves
/// the path as it was and nothing beside it, though a pipe or a device has what was written. It must not outlive
/// `call`.
class file_output final : public encoder_sink {
 public:
  /// Makes the checks of `check_output`, and gives the plan's notes. A dry call opens no file.
  file_output(context& call, image_info image, std::filesystem::path path, const write_options& options);

  /// Completes the file's bytes after the last box, and frees the encoder's memory.
  void finish();

 private:
  friend void publish(context& call, std::span<const std::unique_ptr<file_output>> outputs,
                      std::vector<pending_file*> files);

  [[nodiscard]] const output_plan& planned() const override { return planned_; }
  [[nodiscard]] writer& encoder() const override { return *target_; }

  output_files files_;
  output_plan planned_;
  std::vector<replacement> old_;  ///< For each file.
  std::unique_ptr<files_writer> target_;
};

/// Finishes the outputs that are not yet finished, gives them their names once all are whole, and takes away the
/// sidecars of the files that they replace. If one cannot have its name, those replaced before it are put back. A dry
/// call does nothing. `files` take their names with them.
void publish(context& call, std::span<const std::unique_ptr<file_output>> outputs,
             std::vector<pending_file*> files = {});

}  // namespace tilewave::detail
