// TIFF's LZW: codes of 9 to 12 bits, highest bit first, which grow one code sooner than they would need to.

#include "io/fault.hpp"
#include "io/tiff/codec.hpp"

namespace tilewave::detail {
namespace {

constexpr u32 clear_code = 256;
constexpr u32 end_code = 257;
constexpr u32 first_code = 258;
constexpr u32 table_size = 4096;

/// The width of the code that a decoder reads while `next` is its first free code.
int code_bits(u32 next) { return std::min(static_cast<int>(std::bit_width(next + 1)), 12); }

/// Every string in the table has appeared in the output since the table was last cleared. So the decoder keeps that
/// output, which is under 8 MiB, and the table holds only where each string starts.
class lzw_stream final : public segment_stream {
 public:
  explicit lzw_stream(byte_supply supply) : supply_(std::move(supply)), history_(32 * kib) {
    for (u32 value = 0; value < clear_code; ++value) {
      history_[value] = static_cast<std::byte>(value);
      strings_.at(value) = {.start = value, .length = 1};
    }
  }

  void read(i64 bytes, std::byte* into) override {
    for (std::size_t left = to_size(bytes); left > 0;) {
      if (served_ == end_) decode(left);
      const std::size_t count = std::min<std::size_t>(left, end_ - served_);
      into = std::copy_n(&history_[served_], count, into);
      served_ += static_cast<u32>(count);
      left -= count;
    }
  }

 private:
  struct string {
    u32 start = 0;
    u32 length = 0;
  };

  /// Short strings are copied as this many bytes, which takes no loop.
  static constexpr u32 short_copy = 16;

  u32 next_code(int bits) {
    if (held_ < bits && input_.size() >= 4) {
      window_ = window_ << 32U | load<u32>(input_.data(), std::endian::big);
      held_ += 32;
      input_ = input_.subspan(4);
    }
    for (; held_ < bits; held_ += 8) {
      if (input_.empty()) input_ = supply_();
      if (input_.empty()) refuse_short_segment();
      window_ = window_ << 8U | static_cast<u8>(input_[0]);
      input_ = input_.subspan(1);
    }
    held_ -= bits;
    return static_cast<u32>(window_ >> held_) & ((1U << bits) - 1);
  }

  /// Adds about `wanted` bytes to the history, or fewer if the table is cleared first.
  void decode(std::size_t wanted) {
    if (last_.length == 0) served_ = end_ = clear_code;
    // A full table gains no strings, so what follows it need not be kept.
    if (next_ == table_size) served_ = end_ = full_end_;
    const std::size_t enough = end_ + std::min<std::size_t>(wanted, 64 * kib);
    if (history_.size() < enough + table_size + short_copy) history_.resize(2 * enough + table_size + short_copy);
    std::byte* const history = history_.data();
    while (end_ < enough) {
      const u32 code = next_code(code_bits(next_));
      if (code == end_code) refuse_short_segment();
      if (code == clear_code) {
        next_ = first_code;
        last_ = {};
        return;
      }
      const bool adds = last_.length > 0 && next_ < table_size;
      if (adds) strings_[next_++] = {.start = last_.start, .length = last_.length + 1};
      if (code >= next_) refuse_damaged("its compressed data does not decode");
      const string found = strings_[code];
      if (found.length <= short_copy) {
        std::memmove(history + end_, history + found.start, short_copy);
      } else {
        std::memmove(history + end_, history + found.start, found.length);
      }
      // The newest string ends with the first byte of this one, which has only now been written.
      if (found.start + found.length > end_) history[end_ + found.length - 1] = history[end_];
      last_ = {.start = end_, .length = found.length};
      end_ += found.length;
      if (adds) full_end_ = end_;
    }
  }

  byte_supply supply_;
  byte_span input_;
  u64 window_ = 0;
  int held_ = 0;

  byte_vector history_;  ///< Starts with each of the 256 bytes.
  u32 served_ = 0;
  u32 end_ = 0;
  u32 full_end_ = 0;
  std::array<string, table_size> strings_{};
  u32 next_ = first_code;
  string last_;
};

class code_packer {
 public:
  explicit code_packer(std::size_t most_codes) : bytes_(most_codes * 3 / 2 + 8) {}

  void put(u32 code, int bits) {
    window_ = window_ << bits | code;
    for (held_ += bits; held_ >= 8; held_ -= 8) bytes_[size_++] = static_cast<std::byte>(window_ >> (held_ - 8));
  }

  byte_vector finish() && {
    put(0, 7);
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  byte_vector bytes_;
  std::size_t size_ = 0;
  u32 window_ = 0;
  int held_ = 0;
};

}  // namespace

std::unique_ptr<segment_stream> decompress_lzw(byte_supply supply) {
  return std::make_unique<lzw_stream>(std::move(supply));
}

byte_vector compress_lzw(byte_span data) {
  // A hash table of (code of a string, next byte) in the upper 20 bits, and the longer string's code in the lower 12.
  constexpr u32 slot_bits = 14;
  std::vector<u32> slots(std::size_t{1} << slot_bits);
  code_packer output(data.size() + data.size() / 1024 + 4);
  u32 next = first_code;
  // The decoder's table is one string behind.
  const auto put = [&](u32 code) { output.put(code, code_bits(next - 1)); };
  put(clear_code);
  u32 prefix = static_cast<u8>(data[0]);
  for (const std::byte byte : data.subspan(1)) {
    const u32 key = prefix << 8U | static_cast<u8>(byte);
    u32 slot = key * 0x9e3779b1U >> (32 - slot_bits);
    while (slots[slot] != 0 && slots[slot] >> 12U != key) slot = (slot + 1) % (1U << slot_bits);
    if (slots[slot] != 0) {
      prefix = slots[slot] % table_size;
      continue;
    }
    put(prefix);
    slots[slot] = key << 12U | next++;
    prefix = static_cast<u8>(byte);
    if (next == table_size - 2) {
      put(clear_code);
      std::ranges::fill(slots, 0);
      next = first_code;
    }
  }
  put(prefix);
  ++next;
  put(end_code);
  return std::move(output).finish();
}

}  // namespace tilewave::detail
