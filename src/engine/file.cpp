#include "engine/file.hpp"

#include <numeric>

#include <tilewave/error.hpp>

#include "engine/read_runs.hpp"
#include "engine/rearrange.hpp"

namespace tilewave::detail {
namespace {

/// The most bytes in a run of whole chunks that is still as good as tiles of them.
constexpr i64 widest_band = 8 * mib;

/// The samples in the shortest run that is made of whole blocks.
i64 samples_in_band(const shape& lengths, const shape& block) {
  for (int axis = 0; axis < block.rank(); ++axis) {
    if (block[axis] > 1) return block[axis] * product(lengths, axis + 1, lengths.rank());
  }
  return 1;
}

/// A box pays for all of each chunk that it touches, on average over the places where it may lie.
void touch_store(demand& need, dtype type, const shape& lengths, const shape& chunk, const shape& extent) {
  shape touched = extent;
  for (int axis = 0; axis < extent.rank() && extent.count() > 0; ++axis)
    touched[axis] = std::min(extent[axis] + chunk[axis] - std::gcd(extent[axis], chunk[axis]), lengths[axis]);
  need.touch_file(touched.count() * size_of(type), lengths, 1);
  need.access.chunks.add(lengths, chunk);
  need.access.prefers_tiles |=
      samples_in_band(lengths, chunk) * size_of(type) > std::max(widest_band, 2 * chunk.count() * size_of(type));
}

std::vector<replacement> checked_replacements(context& call, const output_files& files, bool overwrite) {
  std::vector<replacement> all;
  for (i64 number = 0; number < files.count(); ++number)
    all.emplace_back(files.path_of(number), overwrite, call.inputs()).check();
  return all;
}

class file_source final : public node {
 public:
  file_source(std::shared_ptr<reader> source, const shape& lengths)
      : node(source->describe().image.type, lengths), source_(std::move(source)) {}

  void compute(lane& on, const box& region, std::byte* into) const override {
    const reader::header& file = source_->describe();
    on.bring(type(), region, into, [&](const box& part, std::byte* host) {
      if (file.pattern == reader::access::sequential) return read_in_turn(on, part, host);
      if (file.is_chunked) return source_->read(part, host);
      read_with_gaps(type(), lengths(), file.block, part, host,
                     [&](const box& piece, std::byte* to) { source_->read(piece, to); });
    });
  }

  void survey(const shape& extent, demand& need) const override {
    const reader::header& file = source_->describe();
    const i64 band = samples_in_band(lengths(), file.block);
    if (file.is_chunked) {
      touch_store(need, type(), lengths(), file.block, extent);
    } else {
      need.touch_file(bytes_in(extent), lengths(), band);
      need.effort.seeking += seeking_time(type(), lengths(), extent);
    }
    need.access.reads_once |= file.pattern == reader::access::sequential;
    need.access.decodes_blocks |= file.pattern == reader::access::blocks;
    need.access.block.bytes = std::max(need.access.block.bytes, band * size_of(type()));
    need.memory.codecs += file.thread_memory;
  }

 private:
  void read_in_turn(lane& on, const box& part, std::byte* into) const {
    for_each_run(part, lengths(), [&](i64 first, i64 count) {
      on.members().wait_for(next_sample_, first);
      for_each_box(first, count, lengths(),
                   [&](const box& run) { source_->read(run, std::exchange(into, into + bytes_in(run.extent))); });
      on.members().advance(next_sample_, first + count);
    });
  }

  std::shared_ptr<reader> source_;
  mutable gate next_sample_;
};

}  // namespace

io_limits limits_for(context& call) {
  return {.memory = call.host_budget() / 4, .check_cancelled = [&call] { call.poll(); }};
}

node_ptr file_node(context& call, const std::shared_ptr<file_reader>& source) {
  const reader::header& file = source->describe();
  if (!file.rearranged) return std::make_shared<file_source>(source, file.image.shape);
  const node_ptr as_stored = std::make_shared<file_source>(source, file.rearranged->stored);
  const node_ptr turned = permuted(call, as_stored, file.rearranged->order);
  return file.rearranged->flipped == 0 ? turned : flipped(call, turned, file.rearranged->flipped);
}

output_plan check_output(context& call, const image_info& image, const std::filesystem::path& path,
                         const write_options& options) {
  const output_files files(path, image);
  output_plan planned = files.plan(options);
  checked_replacements(call, files, options.overwrite);
  return planned;
}

std::byte* encoder_sink::open(lane& on, const box& region) const { return on.buffer(region.count() * size_of(type_)); }

void encoder_sink::close(lane& on, const box& region, const std::byte* written) const {
  on.send(type_, region, written, [&](const box& part, const std::byte* host) { encoder().write(part, host); });
}

void encoder_sink::survey_output(const shape& extent, demand& need) const {
  const i64 bytes = extent.count() * size_of(type_);
  need.memory.add_buffer(bytes);
  if (planned().is_chunked) {
    touch_store(need, type_, lengths_, planned().block, extent);
  } else {
    need.touch_file(bytes, lengths_, samples_in_band(lengths_, planned().block));
    need.effort.seeking += scattering_time(lengths_, extent);
    // A write costs several times what a read does, so tiles should hold whole rows of the output where they can.
    for (int axis = extent.rank() - 1; axis > 0; --axis) {
      if (extent[axis] == lengths_[axis]) continue;
      need.effort.traffic += std::min(4 * kib * (product(extent, 0, axis) - 1), bytes / 2);
      break;
    }
  }
  need.access.writes_in_order |= planned().ordered;
  // An ordered writer may hold a whole chunk back until the one before it has come.
  need.memory.codecs += planned().thread_memory;
  if (planned().ordered && !need.worker.is_gpu()) need.memory.add_buffer(bytes);
}

file_output::file_output(context& call, image_info image, std::filesystem::path path, const write_options& options)
    : encoder_sink(image.type, image.shape),
      files_(std::move(path), std::move(image)),
      old_(checked_replacements(call, files_, options.overwrite)) {
  // A photograph that is edited in place is not being passed on, so it keeps its GPS position.
  write_options own = options;
  own.keep_location |= !files_.is_sequence() && old_[0].replaces_input();
  planned_ = files_.plan(own);
  for (const std::string& text : planned_.notes) call.note(text);
  if (!call.is_dry()) target_ = std::make_unique<files_writer>(files_, own, limits_for(call));
}

void file_output::finish() {
  if (target_) target_->finish();
}

void publish(context& call, std::span<const std::unique_ptr<file_output>> outputs, std::vector<pending_file*> files) {
  if (call.is_dry()) return;
  std::vector<std::filesystem::path> paths;
  for (const auto& output : outputs) {
    // Some formats show only after their last sample that more follows.
    for (const replacement& old : output->old_) old.check();
    std::ranges::copy(output->target_->pending(), std::back_inserter(files));
    for (i64 number = 0; number < output->files_.count(); ++number) paths.push_back(output->files_.path_of(number));
  }
  publish(files);

  // One sidecar that cannot be removed must not leave those of the other outputs in place.
  std::exception_ptr failure;
  for (const auto& output : outputs) {
    for (const replacement& old : output->old_) {
      try {
        for (const std::string& text : old.clear_sidecars(paths, output->files_.image())) call.note(text);
      } catch (const file_error&) {
        if (!failure) failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tilewave::detail
