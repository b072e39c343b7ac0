// A COG is its directories, and then the tiles from the smallest level on. An OME-TIFF has the tiles from the largest
// level on, and then the directories, with each page's levels as its subdirectories.

#include <fmt/format.h>

#include "core/image.hpp"
#include "io/blocks/assembler.hpp"
#include "io/tiff/layout.hpp"
#include "io/tiff/predictor.hpp"

namespace tilewave::detail {
namespace {

/// GDAL reads these promises between the header and the first directory.
std::string cog_preamble() {
  constexpr std::string_view promises =
      "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
      "BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ";
  return fmt::format("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{}", promises.size(), promises);
}

class pyramid_writer final : public block_assembler {
 public:
  pyramid_writer(tiff_layout layout, output_file& file)
      : block_assembler(layout.image, pyramid_of(layout.image, layout.tile()), 0, file.limits().share(2)),
        layout_(std::move(layout)),
        is_cog_(layout_.ome_text.empty()),
        file_(&file),
        firsts_(levels().size()),
        room_(file.limits().share(2)),
        queue_(room_, [this](i64 number, byte_span tile) { append_tile(to_size(number), tile); }) {
    i64 tiles = 0;
    for (std::size_t place = 0; place < levels().size(); ++place) {
      const std::size_t level = is_cog_ ? levels().size() - 1 - place : place;
      firsts_[level] = std::exchange(tiles, tiles + levels()[level].counts().count());
    }
    starts_.resize(to_size(tiles));
    sizes_.resize(to_size(tiles));
    file.make_seekable();
    file.append(byte_vector(is_cog_ ? cog_front(8).size() : tiff_header_bytes));
  }

  void finish() override {
    const i64 end = round_up(file_->size(), 2);
    const auto word_for = [&](i64 size) { return layout_.is_always_big || size >= i64{1} << 32 ? 8 : 4; };
    if (is_cog_) return file_->write_at(0, cog_front(word_for(end)));
    const i64 word = word_for(put_ome_directories(4, end, [](i64, byte_span) {}).second);
    const i64 first =
        put_ome_directories(word, end, [&](i64 offset, byte_span bytes) { file_->write_at(offset, bytes); }).first;
    file_->write_at(0, tiff_header(word, first));
  }

 private:
  void take(std::size_t level, const shape& index, std::span<std::byte> samples) override {
    if (layout_.image.type == dtype::boolean) widen_mask(samples.data(), std::ssize(samples), samples.data());
    const i64 width = size_of(layout_.image.type);
    byte_vector row(to_size(layout_.segment_width * layout_.lengths.samples * width));
    for (std::size_t at = 0; layout_.has_predictor && at < samples.size(); at += row.size()) {
      take_differences(&samples[at], std::ssize(row) / width, width, layout_.lengths.samples, row.data());
      std::ranges::copy(row, &samples[at]);
    }
    queue_.deliver(firsts_[level] + flat_index(index, levels()[level].counts()),
                   layout_.codec == tiff_codec::none ? byte_vector(samples.begin(), samples.end())
                                                     : compress(layout_.codec, samples));
  }

  void append_tile(std::size_t number, byte_span tile) {
    sizes_[number] = std::ssize(tile);
    starts_[number] = file_->size() + (is_cog_ ? 4 : 0);
    if (!is_cog_) return file_->append(tile);
    byte_vector framed;
    framed.reserve(tile.size() + 8);
    append_number(framed, static_cast<u32>(tile.size()), std::endian::little);
    append(framed, tile);
    append(framed, tile.last(4));
    file_->append(framed);
  }

  [[nodiscard]] directory_builder directory(i64 word, std::size_t level, i64 page) const {
    const i64 count = levels()[level].counts().count() / layout_.grid.pages;
    const auto of_page = [&](const std::vector<i64>& all) {
      const auto first = all.begin() + firsts_[level] + page * count;
      return std::vector(first, first + count);
    };
    directory_builder fields = layout_.directory(word, level == 0 && page == 0, of_page(starts_), of_page(sizes_));
    if (level == 0) return fields;
    const int y = axis_of(layout_.image, 'y');
    fields.add_long(tag::subfile_type, 1);
    fields.add_long(tag::height, levels()[level].lengths[y]);
    fields.add_long(tag::width, levels()[level].lengths[y + 1]);
    for (const tag name : {tag::x_resolution, tag::y_resolution, tag::resolution_unit}) fields.erase(name);
    if (layout_.image.nodata) fields.add_text(tag::nodata, to_string(*layout_.image.nodata));
    return fields;
  }

  /// All that lies before the tiles. It is longest as BigTIFF.
  [[nodiscard]] byte_vector cog_front(i64 word) const {
    const std::string preamble = cog_preamble();
    const i64 first = round_up(2 * word + std::ssize(preamble), 2);
    byte_vector front = tiff_header(word, first);
    front.resize(to_size(2 * word));
    append(front, bytes_of(preamble));
    front.resize(to_size(first));
    for (std::size_t level = 0; level < levels().size(); ++level)
      append(front, directory(word, level, 0).encode(std::ssize(front), level + 1 == levels().size()));
    return front;
  }

  /// Returns where the first page's lies, and where they end.
  std::pair<i64, i64> put_ome_directories(i64 word, i64 offset, const std::function<void(i64, byte_span)>& put) const {
    const auto add = [&](const directory_builder& fields, bool is_last) {
      file_->limits().check_cancelled();
      const byte_vector bytes = fields.encode(offset, is_last);
      put(offset, bytes);
      return std::exchange(offset, offset + std::ssize(bytes));
    };
    const i64 pages = layout_.grid.pages;
    std::vector<std::vector<i64>> children(to_size(pages));
    for (i64 page = 0; page < pages; ++page) {
      for (std::size_t level = 1; level < levels().size(); ++level)
        children[to_size(page)].push_back(add(directory(word, level, page), true));
    }
    const i64 first = offset;
    for (i64 page = 0; page < pages; ++page) {
      directory_builder fields = directory(word, 0, page);
      fields.add_offsets(tag::subdirectories, children[to_size(page)]);
      add(fields, page + 1 == pages);
    }
    return {first, offset};
  }

  tiff_layout layout_;
  bool is_cog_;
  output_file* file_;
  std::vector<i64> firsts_;  ///< The number of each level's first tile, in the order of the file.
  std::vector<i64> starts_;
  std::vector<i64> sizes_;
  waiting_room room_;
  block_queue queue_;
};

}  // namespace

std::unique_ptr<writer> write_pyramid(tiff_layout layout, output_file& file) {
  return std::make_unique<pyramid_writer>(std::move(layout), file);
}

}  // namespace tilewave::detail
