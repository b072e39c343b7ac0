// A file is its header, every page's strips or tiles, and then the directories, because ImageJ needs uncompressed pages
// to follow each other without gaps.

#include "io/runs/raw_writer.hpp"
#include "io/tiff/format.hpp"
#include "io/tiff/layout.hpp"
#include "io/tiff/predictor.hpp"

namespace tilewave::detail {
namespace {

/// The bytes in an offset, for a file whose pixels end at `end`.
i64 word_for(const tiff_layout& layout, i64 end) {
  const std::vector<i64> zeros(to_size(layout.segments_in_page()));
  const auto bytes = [&](bool is_first) {
    return std::ssize(layout.directory(4, is_first, zeros, zeros).encode(0, true));
  };
  if (layout.mask) end += std::ssize(layout.mask->encode(4, 0));
  return layout.is_always_big || round_up(end, 2) + bytes(true) + (layout.grid.pages - 1) * bytes(false) >= i64{1} << 32
             ? 8
             : 4;
}

byte_vector header_for(const tiff_layout& layout, i64 end) {
  return tiff_header(word_for(layout, end), round_up(end, 2));
}

/// `start_of(index)` is the offset of a segment, counting through all pages and one further.
void append_directories(const tiff_layout& layout, output_file& file, const std::function<i64(i64)>& start_of) {
  const i64 word = word_for(layout, file.size());
  if (file.size() % 2 == 1) file.append(bytes_of({"\0", 1}));  // A directory starts on an even offset.
  byte_vector pending;
  std::vector<i64> starts(to_size(layout.segments_in_page()));
  std::vector<i64> sizes = starts;
  for (i64 page = 0, index = 0; page < layout.grid.pages; ++page) {
    for (std::size_t strip = 0; strip < starts.size(); ++strip) {
      starts[strip] = start_of(index);
      sizes[strip] = start_of(++index) - starts[strip];
    }
    const bool is_last = page == layout.grid.pages - 1;
    append(pending, layout.directory(word, page == 0, starts, sizes)
                        .encode(file.size() + std::ssize(pending), is_last && !layout.mask));
    if (!is_last && std::ssize(pending) < 256 * kib) continue;
    file.limits().check_cancelled();
    file.append(std::exchange(pending, {}));
  }
  if (layout.mask) file.append(layout.mask->encode(word, file.size()));
}

class uncompressed_writer final : public run_writer {
 public:
  uncompressed_writer(tiff_layout layout, output_file& file) : layout_(std::move(layout)), file_(&file) {
    raw_layout raw;
    raw.count = layout_.image.shape.count();
    raw.sample_bytes = raw.stored_bytes = layout_.grid.sample_bytes;
    raw.header = header_for(layout_, start_of(layout_.grid.blocks()));
    if (layout_.image.type == dtype::boolean) raw.convert = widen_mask;
    strips_ = write_raw(std::move(raw), file);
  }

  void write(i64 first, i64 count, const std::byte* samples) override { strips_->write(first, count, samples); }

  void finish() override {
    strips_->finish();
    append_directories(layout_, *file_, [this](i64 strip) { return start_of(strip); });
  }

 private:
  [[nodiscard]] i64 start_of(i64 strip) const {
    const block_grid& grid = layout_.grid;
    return tiff_header_bytes +
           (strip / grid.blocks_in_page() * grid.page + strip % grid.blocks_in_page() * grid.block) * grid.sample_bytes;
  }

  tiff_layout layout_;
  output_file* file_;
  std::unique_ptr<run_writer> strips_;
};

class compressing_writer final : public block_writer {
 public:
  compressing_writer(tiff_layout layout, output_file& output)
      : block_writer(output, layout.grid), layout_(std::move(layout)) {
    output.make_seekable();
    output.append(byte_vector(tiff_header_bytes));
    starts_.push_back(output.size());
  }

  void finish() override {
    file().write_at(0, header_for(layout_, file().size()));
    append_directories(layout_, file(), [this](i64 strip) { return starts_[to_size(strip)]; });
  }

 private:
  /// Each segment comes after its size, which `append_block` takes off.
  [[nodiscard]] byte_vector encode(i64 /*index*/, byte_span samples) const override {
    byte_vector mask(layout_.image.type == dtype::boolean ? samples.size() : 0);
    widen_mask(samples.data(), std::ssize(mask), mask.data());
    byte_vector encoded;
    for (i64 left = 0; left < layout_.lengths.width; left += layout_.segment_width) {
      const byte_vector segment = compress(layout_.codec, segment_at(left, mask.empty() ? samples : mask));
      append_number(encoded, segment.size(), std::endian::native);
      append(encoded, segment);
    }
    return encoded;
  }

  /// The segment that starts at column `left` of a block, with the predictor applied and a tile padded with zeros.
  [[nodiscard]] byte_vector segment_at(i64 left, byte_span block) const {
    const picture& lengths = layout_.lengths;
    const i64 size = grid().sample_bytes;
    const i64 rows = std::ssize(block) / (lengths.row() * size);
    const i64 count = std::min(layout_.segment_width, lengths.width - left) * lengths.samples;
    const i64 row_bytes = layout_.segment_width * lengths.samples * size;
    byte_vector segment(to_size((layout_.is_tiled ? layout_.segment_height : rows) * row_bytes));
    for (i64 y = 0; y < rows; ++y) {
      const std::byte* row = block.data() + (y * lengths.width + left) * lengths.samples * size;
      if (layout_.has_predictor) {
        take_differences(row, count, size, lengths.samples, segment.data() + y * row_bytes);
      } else {
        std::copy_n(row, count * size, segment.data() + y * row_bytes);
      }
    }
    return segment;
  }

  void append_block(i64 /*index*/, byte_span encoded) override {
    byte_vector segments;
    segments.reserve(encoded.size());
    while (!encoded.empty()) {
      const byte_span segment = encoded.subspan(sizeof(std::size_t), load<std::size_t>(encoded.data()));
      append(segments, segment);
      starts_.push_back(starts_.back() + std::ssize(segment));
      encoded = encoded.subspan(sizeof(std::size_t) + segment.size());
    }
    file().append(segments);
  }

  tiff_layout layout_;
  std::vector<i64> starts_;
};

}  // namespace

std::unique_ptr<writer> write_tiff(const output_request& request, output_file& file) {
  tiff_layout layout(request);
  if (layout.has_levels) return write_pyramid(std::move(layout), file);
  if (layout.codec == tiff_codec::none)
    return taking_boxes(std::make_unique<uncompressed_writer>(std::move(layout), file), request.image);
  return taking_boxes(std::make_unique<compressing_writer>(std::move(layout), file), request.image);
}

}  // namespace tilewave::detail
