#include "io/zarr/chunks.hpp"

#include <deque>

#include "io/blocks/block_cache.hpp"

namespace tilewave::detail {
namespace {

constexpr std::size_t most_open_shards = 32;
constexpr i64 most_spilled = 4 * gib;

/// `values`, which are along the array's axes, in `order`.
shape in_order(const shape& values, const shape& order) {
  shape turned;
  for (const i64 axis : order) turned.push_back(values[static_cast<int>(axis)]);
  return turned;
}

struct open_file {
  std::string key;
  std::optional<store_file> file;
  std::vector<u64> index;  ///< Of a shard: each chunk's offset and size.
};

struct chunk_place {
  std::shared_ptr<const open_file> source;
  i64 offset = 0;
  i64 bytes = 0;
};

/// It delivers the axes in the order in which a chunk has them, so that the engine does any transposing.
class chunk_reader final : public format_reader {
 public:
  chunk_reader(std::shared_ptr<const zarr_store> files, std::string key, zarr_array array, header described,
               const io_limits& limits)
      : files_(std::move(files)),
        key_(std::move(key)),
        array_(std::move(array)),
        limits_(limits),
        lengths_(in_order(array_.lengths, array_.order)),
        chunk_(in_order(array_.chunk, array_.order)),
        places_(array_.order),
        width_(size_of(array_.type)),
        bytes_(chunk_.count() * width_),
        cache_(bytes_, chunks_to_keep(), limits.memory) {
    for (int place = 0; const i64 axis : array_.order) places_[static_cast<int>(axis)] = place++;
    header_ = std::move(described);
    header_.pattern = access::blocks;
    header_.block = chunk_;
    header_.is_chunked = true;
    header_.thread_memory = 2 * bytes_;
    if (!std::ranges::is_sorted(places_)) header_.rearranged = {lengths_, places_};
  }

  void read(const box& region, std::byte* into) override {
    const shape strides = dense_strides(region.extent, width_);
    const shape chunk_strides = dense_strides(chunk_, width_);
    byte_buffer encoded;
    byte_buffer decoded;
    for_each_block(region, chunk_, [&](const shape& index, const box& part) {
      limits_.check_cancelled();
      std::byte* const to = into + offset_of(origin_within(part, region), strides);
      const std::optional<chunk_place> place = find(in_order(index, places_));
      if (!place) return fill_box(array_.fill, to, strides, part.extent, width_);
      const box all = box_of_block(index, chunk_, lengths_);
      if (part.extent == all.extent)
        return copy_box(decode(*place, encoded, decoded).data(), chunk_strides, to, strides, part.extent, width_);
      cache_.visit(
          {0, flat_index(index, count_blocks(lengths_, chunk_))}, true,
          [&](block_cache::slot& slot) { slot.write(0, decode(*place, encoded, decoded)); },
          [&](const block_cache::slot& slot) {
            const std::byte* const from = slot.view(offset_of(origin_within(part, all), chunk_strides),
                                                    span_of(part.extent, chunk_strides, width_), decoded);
            copy_box(from, chunk_strides, to, strides, part.extent, width_);
          });
    });
  }

 private:
  /// Those that runs of rows or planes come back to.
  [[nodiscard]] i64 chunks_to_keep() const {
    const auto outermost = std::ranges::find_if(chunk_, [](i64 length) { return length > 1; }) - chunk_.begin();
    const i64 band = product(count_blocks(lengths_, chunk_), static_cast<int>(outermost) + 1, chunk_.rank());
    return std::clamp<i64>(2 * band + 1, 2, std::clamp<i64>(most_spilled / bytes_, 2, 65536));
  }

  byte_span decode(const chunk_place& place, byte_buffer& encoded, byte_buffer& decoded) const {
    return naming_key(place.source->key, [&] {
      if (place.bytes > array_.codecs.most_encoded(bytes_)) refuse_damaged("it is larger than a chunk can be");
      const std::span<std::byte> stored = encoded.take(place.bytes);
      place.source->file->read(place.offset, stored);  // NOLINT(*-unchecked-optional-access): it has a place
      return array_.codecs.decode(stored, bytes_, width_, decoded);
    });
  }

  /// Empty if the chunk is absent.
  std::optional<chunk_place> find(shape index) {
    if (!array_.shards) {
      const std::string key = key_in(key_, array_.key_of(index));
      std::optional<store_file> file =
          naming_key(key, [&] { return files_->open(key, array_.codecs.most_encoded(bytes_)); });
      if (!file) return std::nullopt;
      const i64 size = file->size;
      return chunk_place{std::make_shared<open_file>(open_file{key, std::move(file), {}}), 0, size};
    }
    const zarr_shards& shards = *array_.shards;
    shape within = index;
    for (int axis = 0; axis < index.rank(); ++axis) {
      within[axis] %= shards.chunks[axis];
      index[axis] /= shards.chunks[axis];
    }
    const std::shared_ptr<const open_file> source = shard_at(key_in(key_, array_.key_of(index)), shards);
    const std::size_t entry =
        2 * to_size(flat_index(in_order(within, shards.index_order), in_order(shards.chunks, shards.index_order)));
    if (!source->file || source->index[entry] == zarr_shards::absent) return std::nullopt;
    return chunk_place{source, static_cast<i64>(source->index[entry]), static_cast<i64>(source->index[entry + 1])};
  }

  std::shared_ptr<const open_file> shard_at(const std::string& key, const zarr_shards& shards) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(open_, key, [](const auto& shard) -> auto& { return shard->key; });
    if (found != open_.end()) return *found;
    const auto shard = std::make_shared<open_file>(open_file{key, {}, {}});
    naming_key(key, [&] {
      shard->file = files_->open(key, std::max(2 * limits_.memory, array_.codecs.most_encoded(bytes_) + mib));
      if (shard->file) shard->index = read_index(*shard->file, shards);
    });
    const auto memory_of = [](const open_file& each) {
      return 8 * std::ssize(each.index) + (each.file ? each.file->memory : 0);
    };
    open_bytes_ += memory_of(*shard);
    for (; !open_.empty() && (open_.size() == most_open_shards || open_bytes_ > limits_.memory); open_.pop_front())
      open_bytes_ -= memory_of(*open_.front());
    return open_.emplace_back(shard);
  }

  static std::vector<u64> read_index(const store_file& file, const zarr_shards& shards) {
    const i64 bytes = shards.chunks.count() * zarr_shards::entry_bytes;
    const i64 stored = shards.index_codecs.most_encoded(bytes);
    if (stored > file.size) refuse_truncated();
    std::vector<u64> index(to_size(divide_up(stored, 8)));
    const std::span<std::byte> encoded = std::as_writable_bytes(std::span(index)).first(to_size(stored));
    file.read(shards.has_index_first ? 0 : file.size - stored, encoded);
    byte_buffer unused;
    shards.index_codecs.decode(encoded, bytes, 8, unused);
    for (std::size_t at = 0; at < to_size(bytes / 8); at += 2) {
      const auto size = static_cast<u64>(file.size);
      const bool is_absent = index[at] == zarr_shards::absent && index[at + 1] == zarr_shards::absent;
      if (!is_absent && (index[at] > size || index[at + 1] > size - index[at]))
        refuse_damaged("its index has a chunk that lies outside the shard");
    }
    return index;
  }

  std::shared_ptr<const zarr_store> files_;
  std::string key_;
  zarr_array array_;
  io_limits limits_;
  shape lengths_;  ///< This and the next are in the stored order.
  shape chunk_;
  shape places_;  ///< Of the array's axes in that order.
  i64 width_;
  i64 bytes_;
  block_cache cache_;

  std::mutex mutex_;
  std::deque<std::shared_ptr<const open_file>> open_;
  i64 open_bytes_ = 0;
};

}  // namespace

std::unique_ptr<reader> read_chunks(std::shared_ptr<const zarr_store> files, std::string key, zarr_array array,
                                    reader::header described, const io_limits& limits) {
  return std::make_unique<chunk_reader>(std::move(files), std::move(key), std::move(array), std::move(described),
                                        limits);
}

}  // namespace tilewave::detail
