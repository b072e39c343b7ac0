#include <map>

#include "core/layout.hpp"
#include "io/format.hpp"
#include "io/raw_reader.hpp"
#include "io/row_reader.hpp"
#include "io/tiff/segment.hpp"
#include "io/tiff/segment_cache.hpp"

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
class plain_reader final : public format_reader {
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

  void read(i64 first, i64 count, std::byte* into) override {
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

/// Strips or tiles in any order, from many threads.
class segment_reader final : public format_reader {
 public:
  segment_reader(stack_pointer stack, i64 memory)
      : stack_(std::move(stack)),
        libtiff_(stack_->file()),
        cache_(stack_->largest_segment(), 2 * stack_->most_columns() + 1, memory) {
    const tiff_page first = stack_->page(0);
    header_ = stack_->described();
    header_.pattern = access::blocks;
    header_.block = stack_->plane_samples() / first.height * first.rows_in(0);
    header_.thread_memory = segment_decoder::memory_for(first);
  }

  void read(i64 first, i64 count, std::byte* into) override {
    const i64 size = size_of(header_.image.type);
    const i64 plane_bytes = stack_->plane_samples() * size;
    for_each_piece(first * size, count * size, plane_bytes, [&](i64 plane, i64 start, i64 in_plane, i64 before) {
      const std::shared_ptr<const open_page> source = page_at(plane / stack_->planes());
      const i64 row_bytes = plane_bytes / source->page.height;
      for_each_piece(start, in_plane, row_bytes * source->page.rows_in(0),
                     [&](i64 band, i64 offset, i64 length, i64 done) {
                       read_band({source.get(), plane, band, row_bytes, offset, length, into + before + done});
                     });
    });
  }

 private:
  /// Bytes [offset, offset + length) of a band.
  struct band_run {
    const open_page* source;
    i64 plane;  ///< Counted through all pages.
    i64 band;
    i64 row_bytes;
    i64 offset;
    i64 length;
    std::byte* into;

    [[nodiscard]] i64 pixel_bytes() const { return row_bytes / source->page.width; }
    [[nodiscard]] i64 column_bytes() const { return pixel_bytes() * source->page.width_of(0); }
  };

  std::shared_ptr<const open_page> page_at(i64 index) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = pages_.find(index); found != pages_.end()) return found->second;
    if (pages_.size() >= 64) pages_.clear();
    return pages_.emplace(index, std::make_shared<const open_page>(stack_->page(index))).first->second;
  }

  segment_decoder decoder_for(const band_run& run, i64 column) {
    return {*stack_, libtiff_, run.source->page, run.source->colours, {run.plane % stack_->planes(), run.band, column}};
  }

  void read_band(const band_run& run) {
    const tiff_page& page = run.source->page;
    if (run.length == page.rows_in(run.band) * run.row_bytes) {
      for (i64 column = 0; column < page.columns(); ++column) {
        segment_decoder decoder = decoder_for(run, column);
        for (i64 at = column * run.column_bytes(); at < run.length; at += run.row_bytes)
          decoder.decode_row(run.into + at);
      }
      return;
    }
    const i64 start = run.offset % run.row_bytes;
    const bool is_in_one_row = start + run.length <= run.row_bytes;
    const i64 end_column = is_in_one_row ? divide_up(start + run.length, run.column_bytes()) : page.columns();
    // Threads that want the same band each decode other tiles of it, and wait only for the last few.
    std::vector<i64> busy;
    for (i64 column = is_in_one_row ? start / run.column_bytes() : 0; column < end_column; ++column) {
      if (!read_through_cache(run, column, false)) busy.push_back(column);
    }
    for (const i64 column : busy) read_through_cache(run, column, true);
  }

  bool read_through_cache(const band_run& run, i64 column, bool may_wait) {
    const tiff_page& page = run.source->page;
    const i64 width = page.width_of(column) * run.pixel_bytes();
    const auto fill = [&](segment_cache::slot& slot) {
      segment_decoder decoder = decoder_for(run, column);
      byte_vector rows;
      for_each_piece(0, page.rows_in(run.band), divide_up(64 * kib, width), [&](i64, i64, i64 count, i64 done) {
        rows.resize(to_size(count * width));
        for (i64 y = 0; y < count; ++y) decoder.decode_row(rows.data() + y * width);
        slot.write(done * width, rows);
      });
    };
    const auto use = [&](const segment_cache::slot& slot) {
      if (page.columns() == 1) {
        slot.read(run.offset, run.length, run.into);
        return;
      }
      const i64 left = column * run.column_bytes();
      for_each_piece(run.offset, run.length, run.row_bytes, [&](i64 y, i64 x, i64 length, i64 done) {
        const i64 from = std::max(x, left);
        const i64 to = std::min(x + length, left + width);
        if (from < to) slot.read(y * width + from - left, to - from, run.into + done + from - x);
      });
    };
    return cache_.visit({run.plane, page.index_of(0, run.band, column)}, may_wait, fill, use);
  }

  stack_pointer stack_;
  libtiff_decoders libtiff_;
  segment_cache cache_;
  std::mutex mutex_;
  std::map<i64, std::shared_ptr<const open_page>> pages_;
};

}  // namespace

std::unique_ptr<reader> read_tiff(input_file& file) {
  file.make_seekable();
  auto stack = std::make_unique<const tiff_stack>(file);
  if (!stack->plain_offsets().empty()) return std::make_unique<plain_reader>(std::move(stack));
  const i64 memory = std::max(file.limits().memory, mib);
  if (stack->most_columns() == 1 && stack->largest_segment() > memory / 4)
    return std::make_unique<strip_reader>(std::move(stack));
  return std::make_unique<segment_reader>(std::move(stack), memory);
}

}  // namespace tilewave::detail
