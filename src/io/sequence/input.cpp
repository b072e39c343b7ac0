#include "io/sequence/input.hpp"

#include <deque>

#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "core/pixel_mask.hpp"
#include "io/blocks/block_cache.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/picture/joined_reader.hpp"
#include "io/picture/picture.hpp"

namespace tilewave::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_open_files = 32;

/// Any box of a file that can be read only from its start to its end. It is decoded whole, and kept for other boxes.
class decoded_file final : public format_reader {
 public:
  decoded_file(header own, std::function<std::unique_ptr<reader>()> open, block_cache& cache, i64 number)
      : open_(std::move(open)), cache_(&cache), number_(number) {
    header_ = std::move(own);
  }

  void read(const box& region, std::byte* into) override {
    const shape& lengths = stored_shape(header_);
    if (region.extent == lengths) return open_()->read(region, into);
    const i64 width = size_of(header_.image.type);
    const auto decode = [&](block_cache::slot& slot) {
      const std::unique_ptr<reader> file = open_();
      byte_buffer room;
      for_each_piece(0, lengths.count(), mib / width, [&](i64, i64, i64 count, i64 done) {
        for_each_box(done, count, lengths, [&](const box& run) {
          file->read(run, room.take(run.count() * width).data());
          slot.write(flat_index(run.origin, lengths) * width, room.take(run.count() * width));
        });
      });
    };
    cache_->visit({number_, 0}, true, decode, [&](const block_cache::slot& slot) {
      for_each_run(region, lengths, [&](i64 first, i64 count) {
        slot.read(first * width, count * width, std::exchange(into, into + count * width));
      });
    });
  }

 private:
  std::function<std::unique_ptr<reader>()> open_;
  block_cache* cache_;
  i64 number_;
};

/// What sets two images apart, so that they cannot be parts of one. Null if nothing does.
const char* difference_between(const image_info& first, const image_info& other) {
  if (first.type != other.type) return "type";
  if (first.white != other.white) return "white level";
  if (first.shape != other.shape || first.axes != other.axes) return "shape";
  if (first.alpha != other.alpha || first.metadata.stored_alpha != other.metadata.stored_alpha) return "alpha";
  const auto nodata_of = [](const image_info& image) { return marker_of(image) ? to_string(*image.nodata) : ""; };
  if (nodata_of(first) != nodata_of(other)) return "nodata";
  const metadata& one = first.metadata;
  const metadata& two = other.metadata;
  if (!one.mask != !two.mask || (one.mask && one.mask->edges != two.mask->edges)) return "mask";
  if (one.calibrations != two.calibrations) return "calibration";
  if (one.band_roles != two.band_roles || one.band_names != two.band_names) return "bands";
  if (one.geotiff && two.geotiff && one.geotiff != two.geotiff) return "place";
  for (const char axis : {'z', 'y', 'x'}) {
    const std::optional<double> own = one.spacing.along(axis);
    const std::optional<double> its = converted_length(two.spacing.along(axis), two.unit, one.unit);
    if (own && its && std::abs(*own - *its) > 1e-3 * *own) return "spacing";
  }
  return nullptr;
}

class sequence_reader final : public format_reader {
 public:
  sequence_reader(std::vector<fs::path> files, char axis, const io_limits& limits, image_options options)
      : files_(std::move(files)), limits_(limits), options_(std::move(options)) {
    std::vector<image_info> images;
    for (const fs::path& path : files_) {
      limits.check_cancelled();
      const std::unique_ptr<file_reader> file = open_reader(path, limits_, options_);
      add(path, *file, images.empty() ? file->describe().image : images[0]);
      images.push_back(file->describe().image);
    }
    part_ = images[0];
    if (length_of(part_, axis) > 1)
      refuse("each file has {} positions along {} already. Name another axis for the sequence.", length_of(part_, axis),
             axis);
    own_axis_ = axis_of(part_, axis);
    image_info& image = header_.image = as_joined(images, axis);
    const int place = axis_of(image, axis);
    image.shape = inserted(erased(image.shape, place), 0, std::ssize(files_));
    image.axes = axis + image.axes.erase(to_size(place), 1);
    check_claim(image.shape, image.type);
    if (header_.pattern == access::blocks)
      header_.block = inserted(own_axis_ < 0 ? header_.block : erased(header_.block, own_axis_), 0, 1);
    header_.unread = "it is one of a sequence.";
    cache_.emplace(part_.shape.count() * size_of(part_.type), 8, limits.memory);
  }

  void read(const box& region, std::byte* into) override {
    box part{erased(region.origin, 0), erased(region.extent, 0)};
    if (own_axis_ >= 0) part = {inserted(part.origin, own_axis_, 0), inserted(part.extent, own_axis_, 1)};
    for (i64 number = region.origin[0]; number < region.origin[0] + region.extent[0]; ++number) {
      limits_.check_cancelled();
      read_upright(*file_at(number), part, std::exchange(into, into + part.count() * size_of(part_.type)));
    }
  }

 private:
  void add(const fs::path& path, const file_reader& file, const image_info& first) {
    const header& own = file.describe();
    if (const char* const what = difference_between(first, own.image)) {
      refuse("{} has another {} than {}. Convert it, or join them with the step stack.",
             escaped(path.filename().native()), what, escaped(files_[0].filename().native()));
    }
    if (header_.format.empty()) header_.format = own.format;
    for (const std::string& note : own.notes) {
      if (header_.notes.size() < 8 && std::ranges::count(header_.notes, note) == 0) header_.notes.push_back(note);
    }
    header_.other_files.push_back(file.identity());
    header_.thread_memory = std::max(header_.thread_memory, own.thread_memory);
    if (own.pattern == access::random || header_.pattern == access::blocks) return;
    header_.pattern = access::blocks;
    header_.is_chunked = own.is_chunked || own.pattern == access::sequential;
    header_.block = own.image.shape;
    for (int axis = 0; own.pattern == access::blocks && axis < own.block.rank(); ++axis)
      header_.block[axis] = own.block[own.rearranged ? static_cast<int>(own.rearranged->order[axis]) : axis];
  }

  [[nodiscard]] std::unique_ptr<reader> open(i64 number) const {
    const fs::path& path = files_[to_size(number)];
    std::unique_ptr<reader> file = open_reader(path, limits_.share(most_open_files), options_);
    if (file->describe().image.shape != part_.shape || file->describe().image.type != part_.type)
      refuse("{} has changed while it was being read.", escaped(path.filename().native()));
    return file;
  }

  std::shared_ptr<reader> file_at(i64 number) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(open_, number, [](const auto& each) { return each.first; });
    if (found != open_.end()) return found->second;
    lock.unlock();
    std::shared_ptr<reader> file = open(number);
    if (file->describe().pattern == access::sequential && cache_)
      file = std::make_shared<decoded_file>(file->describe(), [this, number] { return open(number); }, *cache_, number);
    lock.lock();
    if (open_.size() == most_open_files) open_.pop_front();
    return open_.emplace_back(number, std::move(file)).second;
  }

  std::vector<fs::path> files_;
  io_limits limits_;
  image_options options_;
  image_info part_;
  int own_axis_ = -1;  ///< Where a file has the sequence's axis, with one position.
  std::optional<block_cache> cache_;
  std::mutex mutex_;
  std::deque<std::pair<i64, std::shared_ptr<reader>>> open_;
};

}  // namespace

std::unique_ptr<reader> read_sequence(const fs::path& path, const io_limits& limits, image_options options) {
  const char axis = std::exchange(options.sequence, {}).value_or('z');
  if (axis != 'z' && axis != 't' && axis != 'c') fail("a sequence lies along z, t or c, not \"{}\".", axis);
  options.axes.clear();
  return std::make_unique<sequence_reader>(numbered_files(path, limits), axis, limits, std::move(options));
}

}  // namespace tilewave::detail
