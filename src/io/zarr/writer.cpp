#include <bit>

#include <fmt/ranges.h>

#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "core/text.hpp"
#include "io/blocks/assembler.hpp"
#include "io/blocks/queue.hpp"
#include "io/zarr/attributes.hpp"
#include "io/zarr/format.hpp"
#include "io/zarr/ome.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 chunk_side = 512;
constexpr i64 least_chunk_bytes = 256 * kib;
constexpr i64 most_chunk_bytes = 4 * mib;
constexpr i64 shard_bytes = 64 * mib;

zarr_compressor compressor_called(const std::string& name) {
  const std::string word = lower_case(name);
  if (word.empty() || word == "zstd" || word == "zstandard") return zarr_compressor::zstd;
  if (word == "gzip" || word == "deflate") return zarr_compressor::gzip;
  if (word == "blosc") return zarr_compressor::blosc;
  if (word == "none") return zarr_compressor::none;
  fail("Zarr has no compression \"{}\". Use one of {}.", name, fmt::join(zarr_format().description.compressions, ", "));
}

/// Whole pixels in squares of a plane, which is what viewers ask for. Small planes go together.
shape usual_chunk(const image_info& image) {
  shape chunk = filled(image.shape.rank(), 1);
  const auto bytes = [&] { return chunk.count() * size_of(image.type); };
  const auto grow = [&](char name, i64 most) {
    if (const int axis = axis_of(image, name); axis >= 0)
      chunk[axis] =
          std::clamp<i64>(image.shape[axis], 1, std::max(chunk[axis], static_cast<i64>(std::bit_floor(to_size(most)))));
  };
  grow('s', 1024);
  i64 side = chunk_side;
  while (side > 2 && side * side * bytes() > most_chunk_bytes) side /= 2;
  grow('y', side);
  grow('x', side);
  for (const char name : {'x', 'y', 'z', 't', 'c'}) {
    const int axis = axis_of(image, name);
    if (axis >= 0 && (name != 'c' || image.shape[axis] > 16)) grow(name, least_chunk_bytes / bytes() * chunk[axis]);
  }
  return chunk;
}

/// Fewer lengths than axes are for the last ones, but for the samples of a pixel.
shape given_chunk(const image_info& image, std::vector<i64> given) {
  const int rank = image.shape.rank();
  if (std::ssize(given) > rank || std::ranges::min(given) < 1)
    fail("--chunks needs up to {} lengths of 1 or more, for the axes \"{}\".", rank, image.axes);
  if (const int s = axis_of(image, 's'); s >= 0 && std::ssize(given) < rank) {
    given.insert(given.begin(), to_size(rank - 1) - given.size(), 1);
    given.insert(given.begin() + s, image.shape[s]);
  }
  given.insert(given.begin(), to_size(rank) - given.size(), 1);
  shape chunk;
  for (const i64 length : given) chunk.push_back(std::clamp<i64>(image.shape[chunk.rank()], 1, length));
  if (chunk.count() * size_of(image.type) > zarr_array::most_chunk_bytes)
    fail("chunks of {} are past the limit of 1 GiB.", to_string(chunk));
  return chunk;
}

/// A shard's chunks follow each other in C order, so it can be written as they come.
std::optional<zarr_shards> shards_for(const block_level& level, dtype type) {
  if (level.lengths.count() * size_of(type) <= 2 * shard_bytes) return std::nullopt;
  zarr_shards shards{level.counts(), {}};
  i64 room = std::min(shard_bytes / (level.block.count() * size_of(type)), i64{4096});
  for (int axis = level.block.rank() - 1; axis >= 0; --axis) {
    const i64 count = shards.chunks[axis];
    shards.chunks[axis] = divide_up(count, divide_up(count, std::max<i64>(room, 1)));
    room = shards.chunks[axis] == count ? room / count : 1;
  }
  return shards.chunks.count() > 1 ? std::optional(shards) : std::nullopt;
}

/// Everything about a store but its samples.
struct zarr_layout {
  explicit zarr_layout(const output_request& request)
      : image(request.image), version(request.options.zarr_version.value_or(3)), is_ome(request.format == "ome.zarr") {
    if (version != 2 && version != 3) fail("the version of Zarr must be 2 or 3, not {}.", version);
    const std::vector<i64>& given = request.options.chunks;
    const shape chunk = given.empty() ? usual_chunk(image) : given_chunk(image, given);
    if (is_ome) check_for_ome(chunk);
    levels = is_ome ? pyramid_of(image, chunk) : std::vector<block_level>{{image.shape, chunk}};
    const std::optional<scalar> marker = marker_of(image);
    for (block_level& level : levels) {
      for (int axis = 0; axis < chunk.rank(); ++axis)
        level.block[axis] = std::clamp<i64>(level.lengths[axis], 1, chunk[axis]);
      zarr_array& array = arrays.emplace_back(zarr_array{image.type, level.lengths, level.block});
      array.fill = marker ? cast_to_bits(*marker, image.type) : 0;
      // In version 2, xarray takes any fill value of an array with names for its nodata.
      array.has_fill = marker || is_ome || version == 3;
      array.codecs.compressor = compressor_called(request.options.compression);
      if (version == 3) array.shards = shards_for(level, image.type);
      array.has_key_prefix = version == 3;
      for (const char name : image.axes) array.axis_names.emplace_back(1, is_ome && name == 's' ? 'c' : name);
    }
    if (is_ome) attributes = ome_attributes(image, levels.size(), version, notes);
    if (!is_ome) write_own_attribute(image, attributes, notes);
    if (!is_ome && version == 2) attributes["_ARRAY_DIMENSIONS"] = arrays[0].axis_names;
  }

  void check_for_ome(const shape& chunk) const {
    const int y = axis_of(image, 'y');
    if (y < 0 || axis_of(image, 'x') < 0 || image.shape.count() == 0)
      refuse("OME-Zarr needs an image with rows and columns. Write a plain .zarr.");
    if (axis_of(image, 'c') >= 0 && axis_of(image, 's') >= 0)
      refuse("OME-Zarr has one axis for channels, and the result has c and s. Pick one along either.");
    for (const int axis : {y, y + 1}) {
      if (chunk[axis] % 2 != 0 && chunk[axis] < image.shape[axis])
        fail("each level halves a chunk, so --chunks must be even along y and x.");
    }
    if (const int s = axis_of(image, 's'); s >= 0 && image.alpha && chunk[s] < image.shape[s])
      fail("the levels weight colour by alpha, so --chunks must hold whole pixels.");
  }

  [[nodiscard]] std::string folder_of(std::size_t level) const { return is_ome ? std::to_string(level) : ""; }

  image_info image;
  int version;
  bool is_ome;
  std::vector<block_level> levels;
  std::vector<zarr_array> arrays;
  document attributes = document::object();
  std::vector<std::string> notes;
};

/// A shard on its way to being whole.
class shard_writer {
 public:
  /// `chunks` are those of the shard that lie within the array.
  shard_writer(const output_store& store, std::string key, const shape& all, const shape& chunks, waiting_room& room)
      : store_(&store),
        key_(std::move(key)),
        all_(all),
        chunks_(chunks),
        next_(filled(all.rank(), 0)),
        index_(2 * to_size(all.count()), zarr_shards::absent),
        queue_(room, [this](i64, byte_span encoded) { add(encoded); }) {}

  /// An empty chunk is absent. Returns whether the shard is then whole.
  bool deliver(const shape& position, byte_vector encoded) {
    return queue_.deliver(flat_index(position, chunks_), std::move(encoded)) == chunks_.count();
  }

 private:
  void add(byte_span encoded) {
    if (!encoded.empty()) {
      const std::size_t entry = 2 * to_size(flat_index(next_, all_));
      index_[entry] = static_cast<u64>(size_);
      index_[entry + 1] = encoded.size();
      store_->write_at(key_, std::exchange(size_, size_ + std::ssize(encoded)), encoded);
    }
    if (next_position(next_, chunks_) || size_ == 0) return;
    byte_vector index;
    append(index, std::as_bytes(std::span(index_)));
    append_number(index, castagnoli_crc(index), std::endian::little);
    store_->write_at(key_, size_, index);
  }

  const output_store* store_;
  std::string key_;
  shape all_;
  shape chunks_;
  shape next_;
  std::vector<u64> index_;
  i64 size_ = 0;
  block_queue queue_;
};

class zarr_writer final : public block_assembler {
 public:
  zarr_writer(zarr_layout layout, const output_store& store)
      : block_assembler(layout.image, layout.levels, layout.arrays[0].fill, store.limits().share(2)),
        layout_(std::move(layout)),
        store_(&store),
        room_(store.limits().share(2)) {}

  void finish() override {
    for (std::size_t level = 0; level < levels().size(); ++level) {
      put_node(layout_.folder_of(level), ".zarray", format_array(layout_.arrays[level], layout_.version),
               layout_.is_ome ? document::object() : layout_.attributes);
    }
    document group{{"zarr_format", layout_.version}};
    if (layout_.version == 3) group["node_type"] = "group";
    if (layout_.is_ome) put_node("", ".zgroup", group, layout_.attributes);
  }

 private:
  void put_node(const std::string& folder, const char* name_in_2, document own, const document& attributes) const {
    const auto put = [&](const char* name, const document& contents) {
      store_->write_at(key_in(folder, name), 0,
                       bytes_of(contents.dump(2, ' ', true, document::error_handler_t::replace)));
    };
    if (layout_.version == 3) own["attributes"] = attributes;
    put(layout_.version == 3 ? "zarr.json" : name_in_2, own);
    if (layout_.version == 2 && !attributes.empty()) put(".zattrs", attributes);
  }

  void take(std::size_t level, const shape& index, std::span<std::byte> samples) override {
    const zarr_array& array = layout_.arrays[level];
    const i64 width = size_of(array.type);
    const bool is_fill = array.has_fill && std::memcmp(samples.data(), &array.fill, to_size(width)) == 0 &&
                         std::memcmp(samples.data(), samples.data() + width, samples.size() - to_size(width)) == 0;
    byte_vector encoded = is_fill ? byte_vector() : compress_chunk(array.codecs.compressor, samples, width);
    if (!array.shards) {
      if (!is_fill) store_->write_at(key_in(layout_.folder_of(level), array.key_of(index)), 0, encoded);
      return;
    }
    shape place = index;
    for (int axis = 0; axis < place.rank(); ++axis) place[axis] /= array.shards->chunks[axis];
    const box chunks = box_of_block(place, array.shards->chunks, levels()[level].counts());
    const std::string key = key_in(layout_.folder_of(level), array.key_of(place));
    std::unique_lock lock(mutex_);
    std::shared_ptr<shard_writer>& entry = shards_[key];
    if (!entry) entry = std::make_shared<shard_writer>(*store_, key, array.shards->chunks, chunks.extent, room_);
    const std::shared_ptr<shard_writer> shard = entry;
    lock.unlock();
    if (!shard->deliver(origin_within({index, index}, chunks), std::move(encoded))) return;
    lock.lock();
    shards_.erase(key);
  }

  zarr_layout layout_;
  const output_store* store_;
  waiting_room room_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<shard_writer>> shards_;
};

/// The other levels would go on showing the old image.
void check_is_no_level(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::path real = canonical(path, failure);
  if (failure || !has_zarr_metadata(real.parent_path())) return;
  const zarr_node group = read_node(*folder_store(real.parent_path()), "").value_or(zarr_node{});
  for (const document& multiscale : multiscales_of(group)) {
    if (std::ranges::count(level_keys(group, multiscale), real.filename().native()) > 0)
      refuse("it is one level of an OME-Zarr. Replace the whole image, or write to another name.");
  }
}

output_plan plan_zarr(const output_request& request) {
  check_is_no_level(request.path);
  zarr_layout layout(request);
  const shape& chunk = layout.levels[0].block;
  return {.block = chunk,
          .is_chunked = true,
          .thread_memory = block_assembler::thread_memory(chunk, request.image.type),
          .notes = std::move(layout.notes)};
}

std::unique_ptr<writer> write_zarr(const output_request& request, output_store& store) {
  return std::make_unique<zarr_writer>(zarr_layout(request), store);
}

}  // namespace

file_format zarr_format() {
  return {.description = {.name = "zarr",
                          .extensions = {"zarr"},
                          .summary = "A folder of compressed chunks, for any array",
                          .compressions = {"zstd", "blosc", "gzip", "none"},
                          .is_store = true},
          .title = "Zarr",
          .plan = plan_zarr,
          .write_store = write_zarr};
}

file_format ome_zarr_format() {
  file_format format = zarr_format();
  format.description.name = format.description.extensions[0] = "ome.zarr";
  format.description.summary = "The same with the axes, scales, channels and levels that viewers of microscopy read";
  format.description.takes_pyramid = true;
  format.title = "OME-Zarr";
  return format;
}

}  // namespace tilewave::detail
