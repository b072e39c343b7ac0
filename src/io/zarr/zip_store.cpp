// The archive's directory is read here, because shards need parts of an entry, from many threads at once.

#include <map>

#include "core/text.hpp"
#include "io/fault.hpp"
#include "io/samples/deflate.hpp"
#include "io/zarr/store.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_directory_bytes = 256 * mib;

/// The fields of a record, which are little-endian.
struct record {
  byte_span bytes;

  template <class T>
  [[nodiscard]] i64 at(i64 offset) const {
    const T value = load<T>(part(offset, sizeof(T)).data(), std::endian::little);
    if (std::cmp_greater(value, i64{1} << 60)) refuse_damaged("the archive's directory has a wrong size");
    return static_cast<i64>(value);
  }

  [[nodiscard]] byte_span part(i64 offset, i64 count) const {
    if (offset + count > std::ssize(bytes)) refuse_damaged("the archive's directory ends too soon");
    return bytes.subspan(to_size(offset), to_size(count));
  }

  void expect(std::string_view signature) const {
    if (as_text(part(0, 4)) != signature) refuse_damaged("a record of the archive is not in its place");
  }
};

struct zip_entry {
  i64 flags;
  i64 method;
  i64 checksum;
  i64 size;
  i64 stored_size;
  i64 header_offset;
};

byte_vector read_directory(input_file& file) {
  const i64 size = file.size().value_or(0);
  const i64 tail_size = std::min(size, 66 * kib);
  const byte_vector tail = file.read(size - tail_size, tail_size);
  const std::size_t place = as_text(tail).rfind("PK\5\6");
  if (place == std::string_view::npos) refuse_truncated();
  const record end{byte_span(tail).subspan(place)};
  i64 bytes = end.at<u32>(12);
  i64 offset = end.at<u32>(16);
  if (place >= 20 && as_text(tail).substr(place - 20, 4) == "PK\6\7") {
    const byte_vector wide = file.read(record{byte_span(tail).subspan(place - 20)}.at<u64>(8), 56);
    record{wide}.expect("PK\6\6");
    bytes = record{wide}.at<u64>(40);
    offset = record{wide}.at<u64>(48);
  }
  if (bytes > most_directory_bytes) refuse("the archive's directory is past the limit of 256 MiB. Unpack it first.");
  return file.read(offset, bytes);
}

/// ZIP64 has those of the three numbers that do not fit their own fields.
void read_wide_fields(record extra, zip_entry& entry) {
  for (; extra.bytes.size() >= 4; extra.bytes = extra.bytes.subspan(to_size(4 + extra.at<u16>(2)))) {
    const record field{extra.part(4, extra.at<u16>(2))};
    if (extra.at<u16>(0) != 1) continue;
    for (i64 taken = 0; i64* const number : {&entry.size, &entry.stored_size, &entry.header_offset}) {
      if (*number == 0xffffffff) *number = field.at<u64>(8 * taken++);
    }
  }
}

class archive final : public zarr_store {
 public:
  explicit archive(input_file& file) : file_(&file) {
    file.make_seekable();
    const byte_vector directory = read_directory(file);
    for (record rest{directory}; !rest.bytes.empty();) {
      rest.expect("PK\1\2");
      zip_entry entry{rest.at<u16>(8),  rest.at<u16>(10), rest.at<u32>(16),
                      rest.at<u32>(24), rest.at<u32>(20), rest.at<u32>(42)};
      const i64 name_bytes = rest.at<u16>(28);
      const i64 extra_bytes = rest.at<u16>(30);
      read_wide_fields({rest.part(46 + name_bytes, extra_bytes)}, entry);
      std::string name(as_text(rest.part(46, name_bytes)));
      std::ranges::replace(name, '\\', '/');
      // Zarr's own archives write a key again to change it, so the last one counts.
      entries_[name.starts_with("./") ? name.substr(2) : name] = entry;
      rest.bytes = rest.bytes.subspan(rest.part(0, 46 + name_bytes + extra_bytes + rest.at<u16>(32)).size());
    }
  }

  [[nodiscard]] std::optional<store_file> open(const std::string& key, i64 most_memory) const override {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    const zip_entry& entry = found->second;
    if ((entry.flags & 1) != 0 || (entry.method != 0 && entry.method != 8))
      refuse("it is encrypted, or compressed by another method than Deflate. Unpack the archive first.");
    const byte_vector header = file_->read(entry.header_offset, 30);
    record{header}.expect("PK\3\4");
    const i64 start = entry.header_offset + 30 + record{header}.at<u16>(26) + record{header}.at<u16>(28);
    file_->require(start + entry.stored_size);
    if (entry.method == 8) return inflated(entry, start, most_memory);
    return store_file{.size = entry.stored_size,
                      .read = [file = file_, &entry, start](i64 offset, std::span<std::byte> into) {
                        file->read(start + offset, std::ssize(into), into.data());
                        if (std::ssize(into) == entry.stored_size) check_sum(entry, into);
                      }};
  }

  [[nodiscard]] std::vector<std::string> folders_in(const std::string& key) const override {
    const std::string prefix = key.empty() ? "" : key + '/';
    std::vector<std::string> names;
    for (auto at = entries_.lower_bound(prefix); at != entries_.end() && at->first.starts_with(prefix);) {
      const std::size_t end = at->first.find('/', prefix.size());
      if (end != std::string::npos && end > prefix.size())
        names.push_back(at->first.substr(prefix.size(), end - prefix.size()));
      at = end == std::string::npos ? std::next(at) : entries_.lower_bound(at->first.substr(0, end) + char{'/' + 1});
    }
    return names;
  }

 private:
  static void check_sum(const zip_entry& entry, byte_span bytes) {
    if (crc_of(bytes) != entry.checksum) refuse_damaged("the archive's checksum of it is wrong");
  }

  [[nodiscard]] store_file inflated(const zip_entry& entry, i64 start, i64 most_memory) const {
    if (entry.size / deflate_ratio > entry.stored_size) refuse_damaged("the archive claims a size that it cannot have");
    if (std::max(entry.size, entry.stored_size / 2) > most_memory)
      refuse("the archive has compressed its {}, which is too much to hold. Unpack the archive first.",
             size_text(entry.size));
    const auto bytes = std::make_shared<byte_vector>(to_size(entry.size));
    inflate_whole(deflate_wrapper::none, file_->read(start, entry.stored_size), *bytes);
    check_sum(entry, *bytes);
    return {entry.size, entry.size, [bytes](i64 offset, std::span<std::byte> into) {
              std::copy_n(bytes->begin() + offset, into.size(), into.begin());
            }};
  }

  input_file* file_;
  std::map<std::string, zip_entry> entries_;
};

}  // namespace

std::unique_ptr<zarr_store> zip_store(input_file& file) { return std::make_unique<archive>(file); }

}  // namespace tilewave::detail
