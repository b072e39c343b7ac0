#include <map>

#include "core/layout.hpp"
#include "io/blocks/block_cache.hpp"
#include "io/runs/raw_reader.hpp"
#include "io/runs/row_reader.hpp"
#include "io/samples/samples.hpp"
#include "io/tiff/segment.hpp"

namespace tilewave::detail {
namespace {

using stack_pointer = std::unique_ptr<const tiff_stack>;

/// A page with what all of its segments need.
struct open_page {
  explicit open_page(tiff_page read) : page(std::move(read)), colours(palette_of(page)) {}

  tiff_page page;
  byte_vector colours;
};

/// Uncompressed pages.
class plain_reader final : public run_reader {
 public:
  explicit plain_reader(stack_pointer stack) : stack_(std::move(stack)) {
    header_ = stack_->described();
    const std::vector<i64>& offsets = stack_->plain_offsets();
    const i64 stride = offsets.size() > 1 ? offsets[1] - offsets[0] : 0;
    if (std::ranges::adjacent_find(offsets, [&](i64 a, i64 b) { return b - a != stride; }) != offsets.end()) return;
    const i64 size = size_of(header_.image.type);
    const shape& stored = stored_shape(header_);
    raw_samples raw{.offset = offsets[0],
                    .strides = dense_strides(stored, size),
                    .swapped = size > 1 && stack_->order() != std::endian::native};
    for (int axis = 0; header_.image.axes[to_size(axis)] != 'y'; ++axis) {
      raw.strides[axis] = raw.strides[axis] / (page_samples() * size) * stride;
    }
    header_.raw = raw;
  }

  void read_run(i64 first, i64 count, std::byte* into) override {
    const i64 size = size_of(header_.image.type);
    for_each_piece(first, count, page_samples(), [&](i64 page, i64 offset, i64 length, i64 done) {
      read_values(stack_->file(), stack_->plain_offsets()[to_size(page)] + offset * size, length, size,
                  stack_->order() != std::endian::native, into + done * size);
    });
  }

 private:
  [[nodiscard]] i64 page_samples() const { return stack_->planes() * stack_->plane_samples(); }

  stack_pointer stack_;
};

/// Strips too large to hold, which are decoded from top to bottom.
class strip_reader final : public row_reader {
 public:
  explicit strip_reader(stack_pointer stack)
      : row_reader(stack->file()), stack_(std::move(stack)), libtiff_(file()), current_(stack_->page(0)) {
    header_ = stack_->described();
    header_.pattern = access::sequential;
    header_.thread_memory = segment_decoder::memory_for(current_.page);
  }

 private:
  [[nodiscard]] i64 row_samples() const override { return stack_->plane_samples() / current_.page.height; }

  void decode_row(i64 row, std::byte* into) override {
    const i64 plane = row / current_.page.height;
    const i64 y = row % current_.page.height;
    if (y == 0 && plane > 0 && plane % stack_->planes() == 0) {
      decoder_.reset();
      current_ = open_page(stack_->page(plane / stack_->planes()));
    }
    const tiff_page& page = current_.page;
    if (y % page.segment_height == 0) {
      decoder_.emplace(*stack_, libtiff_, page, current_.colours,
                       segment_position{.plane = plane % stack_->planes(), .band = y / page.segment_height});
    }
    decoder_->decode_row(into);
  }

  stack_pointer stack_;
  libtiff_decoders libtiff_;
  open_page current_;
  std::optional<segment_decoder> decoder_;
};

/// Strips or tiles in any order, from many threads. A box decodes only those that it touches.
class segment_reader final : public format_reader {
 public:
  segment_reader(stack_pointer stack, i64 memory)
      : stack_(std::move(stack)),
        libtiff_(stack_->file()),
        cache_(stack_->largest_segment(), 2 * stack_->most_columns() + 1, memory) {
    const tiff_page first = stack_->page(0);
    header_ = stack_->described();
    header_.pattern = access::blocks;
    header_.thread_memory = segment_decoder::memory_for(first);
    const i64 samples = first.samples / stack_->planes();
    pixel_bytes_ = samples * size_of(first.type);
    y_axis_ = header_.image.shape.rank() - (samples > 1 ? 3 : 2);
    header_.block = filled(y_axis_, 1);
    header_.block.push_back(first.rows_in(0));
    header_.block.push_back(first.width_of(0));
    if (samples > 1) header_.block.push_back(samples);
  }

  void read(const box& region, std::byte* into) override {
    const i64 size = size_of(header_.image.type);
    const bool has_samples = y_axis_ + 2 < region.rank();
    band_part part{.left = region.origin[y_axis_ + 1],
                   .width = region.extent[y_axis_ + 1],
                   .first_byte = has_samples ? region.origin[y_axis_ + 2] * size : 0,
                   .bytes = has_samples ? region.extent[y_axis_ + 2] * size : size,
                   .into = into};
    const box planes{outside_plane(region.origin), outside_plane(region.extent)};
    for_each_run(planes, outside_plane(stored_shape(header_)), [&](i64 first, i64 count) {
      for (part.plane = first; part.plane < first + count; ++part.plane) {
        const std::shared_ptr<const open_page> source = page_at(part.plane / stack_->planes());
        part.source = source.get();
        for_each_piece(region.origin[y_axis_], region.extent[y_axis_], source->page.rows_in(0),
                       [&](i64 band, i64 top, i64 height, i64) {
                         part.band = band;
                         part.top = top;
                         part.height = height;
                         read_band(part);
                         part.into += height * part.row_bytes();
                       });
      }
    });
  }

 private:
  /// What a box takes from one band.
  struct band_part {
    const open_page* source = nullptr;
    i64 plane = 0;  ///< Counted through all pages.
    i64 band = 0;
    i64 top = 0;  ///< Counted from the band's first row.
    i64 height = 0;
    i64 left = 0;
    i64 width = 0;
    i64 first_byte = 0;  ///< This and `bytes` are of each pixel.
    i64 bytes = 0;
    std::byte* into = nullptr;

    [[nodiscard]] i64 row_bytes() const { return width * bytes; }
  };

  [[nodiscard]] shape outside_plane(const shape& values) const {
    shape outer;
    for (int axis = 0; axis < y_axis_; ++axis) outer.push_back(values[axis]);
    return outer;
  }

  std::shared_ptr<const open_page> page_at(i64 index) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = pages_.find(index); found != pages_.end()) return found->second;
    if (pages_.size() >= 64) pages_.clear();
    return pages_.emplace(index, std::make_shared<const open_page>(stack_->page(index))).first->second;
  }

  segment_decoder decoder_for(const band_part& part, i64 column) {
    return {
        *stack_, libtiff_, part.source->page, part.source->colours, {part.plane % stack_->planes(), part.band, column}};
  }

  void read_band(const band_part& part) {
    const tiff_page& page = part.source->page;
    // Narrower boxes go through the cache even where they hold a whole tile, since the next one's halo may want it too.
    if (part.height == page.rows_in(part.band) && part.row_bytes() == page.width * pixel_bytes_) {
      for (i64 column = 0; column < page.columns(); ++column) {
        segment_decoder decoder = decoder_for(part, column);
        std::byte* const corner = part.into + column * page.width_of(0) * pixel_bytes_;
        for (i64 y = 0; y < part.height; ++y) decoder.decode_row(corner + y * part.row_bytes());
      }
      return;
    }
    // Threads that want the same band each decode other tiles of it, and wait only for the last few.
    std::vector<i64> busy;
    for (i64 column = part.left / page.width_of(0); column * page.width_of(0) < part.left + part.width; ++column) {
      if (!read_through_cache(part, column, false)) busy.push_back(column);
    }
    for (const i64 column : busy) read_through_cache(part, column, true);
  }

  bool read_through_cache(const band_part& part, i64 column, bool may_wait) {
    const auto fill = [&](block_cache::slot& slot) {
      segment_decoder decoder = decoder_for(part, column);
      const i64 pitch = decoder.row_bytes();
      byte_vector rows;
      for_each_piece(0, part.source->page.rows_in(part.band), divide_up(64 * kib, pitch),
                     [&](i64, i64, i64 count, i64 done) {
                       rows.resize(to_size(count * pitch));
                       for (i64 y = 0; y < count; ++y) decoder.decode_row(rows.data() + y * pitch);
                       slot.write(done * pitch, rows);
                     });
    };
    return cache_.visit({part.plane, part.source->page.index_of(0, part.band, column)}, may_wait, fill,
                        [&](const block_cache::slot& slot) { copy_out(slot, column, part); });
  }

  void copy_out(const block_cache::slot& segment, i64 column, const band_part& part) const {
    const tiff_page& page = part.source->page;
    const i64 edge = column * page.width_of(0);
    const i64 pitch = page.width_of(column) * pixel_bytes_;
    const i64 left = std::max(part.left, edge);
    const i64 pixels = std::min(part.left + part.width, edge + page.width_of(column)) - left;
    const i64 from = part.top * pitch + (left - edge) * pixel_bytes_;
    std::byte* const to = part.into + (left - part.left) * part.bytes;
    if (pixels == part.width && part.row_bytes() == pitch) return segment.read(from, part.height * pitch, to);
    byte_vector row(part.bytes == pixel_bytes_ ? 0 : to_size(pixels * pixel_bytes_));
    for (i64 y = 0; y < part.height; ++y) {
      std::byte* const target = to + y * part.row_bytes();
      segment.read(from + y * pitch, pixels * pixel_bytes_, row.empty() ? target : row.data());
      if (!row.empty()) copy_spaced(row.data() + part.first_byte, pixel_bytes_, target, part.bytes, pixels, part.bytes);
    }
  }

  stack_pointer stack_;
  libtiff_decoders libtiff_;
  block_cache cache_;
  int y_axis_ = 0;  ///< Among the stored axes.
  i64 pixel_bytes_ = 0;
  std::mutex mutex_;
  std::map<i64, std::shared_ptr<const open_page>> pages_;
};

}  // namespace

std::unique_ptr<reader> read_pages(std::unique_ptr<const tiff_stack> stack, i64 memory, bool may_be_sequential) {
  if (!stack->plain_offsets().empty()) return std::make_unique<plain_reader>(std::move(stack));
  memory = std::max(memory, mib);
  // Turning a mask into nodata may read the samples twice.
  if (may_be_sequential && !stack->described().image.metadata.mask && stack->most_columns() == 1 &&
      stack->largest_segment() > memory / 4)
    return std::make_unique<strip_reader>(std::move(stack));
  return std::make_unique<segment_reader>(std::move(stack), memory);
}

}  // namespace tilewave::detail
