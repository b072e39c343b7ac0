#include "cpu/filter_rows.hpp"

#include <algorithm>

#include "cpu/prefetch.hpp"
#include "kernels/copy.hpp"

namespace tilewave::detail {
namespace {

/// Turned results are gathered until each of their columns fills two cache lines.
i64 rows_to_gather(const filter_frame& frame) {
  return std::min(frame.down.count, std::max<i64>(2 * cache_line / frame.down.to_stride, 16));
}

/// The pixels in a strip: the same for all but the last, and many times the halo.
i64 strip_width(const filter_frame& frame, i64 held_width, i64 rows_in_cache, i64 cache_bytes) {
  // A window of very many rows gives up the cache, and only keeps its memory small.
  const i64 least = rows_in_cache > 1024 ? 2 * cache_line : 16 * cache_line;
  // One of very few waits for memory, not for the cache, and memory is quickest in long runs.
  const i64 bytes = rows_in_cache <= 10 ? 32 * kib : std::max(cache_bytes / rows_in_cache, least);
  const i64 pixels = std::max({bytes / held_width / frame.samples, 4 * (frame.across.size - 1), i64{1}});
  const i64 strips = std::max<i64>((frame.across.count + pixels / 2) / pixels, 1);
  const i64 even = divide_up(frame.across.count, strips);
  return std::min(frame.across.count, even < 64 ? even : round_up(even, 64));
}

void prefetch_short_run(const std::byte* start, i64 offset, i64 bytes) {
  // The processor's own prefetcher does better on a long run.
  if (bytes <= 4 * kib) prefetch<cache_level::second>(start, offset, std::min(bytes + cache_line - 1, 2 * kib));
}

}  // namespace

// An odd number of lines spreads a column over all the cache's sets.
scratch_rows::scratch_rows(i64 rows, i64 bytes)
    : pitch_((divide_up(bytes + slack, cache_line) | 1) * cache_line),
      memory_(static_cast<std::size_t>(rows * pitch_ + cache_line)),
      first_(memory_.data() + -reinterpret_cast<std::uintptr_t>(memory_.data()) % cache_line) {}

void row_converter::operator()(const std::byte* from, i64 count, std::byte* to) const {
  if (convert == nullptr) {
    std::memcpy(to, from, static_cast<std::size_t>(count * to_width));
    return;
  }
  // Doing some elements twice is quicker than doing the last few one by one.
  constexpr i64 vector = 64;
  convert(*this, from, count < vector ? count : count / vector * vector, to);
  if (count > vector && count % vector != 0) {
    convert(*this, from + (count - vector) * from_width, vector, to + (count - vector) * to_width);
  }
}

filter_strip::filter_strip(const filter_frame& frame, filter_math math, i64 rows_in_cache, i64 cache_bytes)
    : frame_(frame),
      reader_(frame.source, math, true),
      writer_(frame.result, math, false),
      widest_(strip_width(frame, reader_.to_width, rows_in_cache, cache_bytes)),
      unturned_(frame.is_turned ? rows_to_gather(frame) : 0, widest_ * frame.samples * writer_.to_width) {}

i64 filter_strip::row_bytes() const { return (widest_ + frame_.across.size - 1) * frame_.samples * reader_.to_width; }

bool filter_strip::next() {
  left_ += pixels_;
  if (number_ < 0 || left_ == frame_.across.count) {
    if (++number_ == frame_.planes()) return false;
    plane_ = frame_.plane(number_);
    left_ = 0;
  }
  pixels_ = std::min(widest_, frame_.across.count - left_);
  written_ = 0;
  return true;
}

void filter_strip::read(i64 depth, i64 row, std::byte* into, i64 step) {
  const filter_axis& across = frame_.across;
  const std::byte* const source = frame_.seek(frame_.seek(plane_.from, frame_.deep, plane_.nearest + depth),
                                              frame_.down, frame_.down.first - frame_.down.before + row);
  const i64 first = across.first + left_ - across.before;
  const i64 end = first + pixels_ + across.size - 1;
  if (source == nullptr) return read_border(nullptr, first, end - first, into);

  const i64 inner_first = std::max<i64>(first, 0);
  const i64 inner_end = std::min(end, across.length);
  const i64 held_pixel = frame_.samples * reader_.to_width;
  const std::byte* const inner = source + (inner_first - across.source_first) * across.from_stride;
  if (step != 0)
    prefetch_short_run(inner, 3 * step * frame_.down.from_stride, (inner_end - inner_first) * across.from_stride);
  reader_(inner, (inner_end - inner_first) * frame_.samples, into + (inner_first - first) * held_pixel);
  if (first < inner_first) read_border(source, first, inner_first - first, into);
  if (inner_end < end) read_border(source, inner_end, end - inner_end, into + (inner_end - first) * held_pixel);
}

void filter_strip::read_border(const std::byte* row, i64 first, i64 pixels, std::byte* into) {
  const i64 samples = frame_.samples;
  border_.resize(std::max(border_.size(), static_cast<std::size_t>(pixels * samples * reader_.from_width)));
  with_width(reader_.from_width, [&]<class K>(K) {
    std::byte* to = border_.data();
    const auto outside = static_cast<K>(frame_.outside);
    for (i64 x = first; x < first + pixels; ++x) {
      const std::byte* const pixel = row == nullptr ? nullptr : frame_.seek(row, frame_.across, x);
      for (i64 s = 0; s < samples; ++s, to += sizeof(K)) {
        std::memcpy(to, pixel == nullptr ? static_cast<const void*>(&outside) : pixel + s * sizeof(K), sizeof(K));
      }
    }
  });
  reader_(border_.data(), pixels * samples, into);
}

void filter_strip::write(const std::byte* held) {
  const filter_axis& down = frame_.down;
  std::byte* const corner = plane_.to + left_ * frame_.across.to_stride;
  const i64 row = written_++;
  if (!frame_.is_turned) {
    prefetch_short_run(corner, (row + 3) * down.to_stride, results() * writer_.to_width);
    return writer_(held, results(), corner + row * down.to_stride);
  }
  const i64 gathered = row % rows_to_gather(frame_) + 1;
  writer_(held, results(), unturned_[gathered - 1]);
  if (gathered < rows_to_gather(frame_) && written_ < down.count) return;
  const i64 width = writer_.to_width;
  const shape extent{pixels_, gathered, frame_.samples};
  copy_kernel::between(const_view(unturned_[0], frame_.result.type, extent, {down.to_stride, unturned_.pitch(), width}),
                       const_view(corner + (written_ - gathered) * down.to_stride, frame_.result.type, extent,
                                  {frame_.across.to_stride, down.to_stride, width}))
      .on_cpu();
}

window_rows::window_rows(const filter_frame& frame, filter_strip& strip, i64 ahead)
    : strip_(strip),
      depth_(frame.deep.size),
      height_(frame.down.size + ahead),
      memory_(depth_ * height_, strip.row_bytes()) {
  for (i64 i = 0; i < 2 * depth_ * height_; ++i) ring_.push_back(memory_[i / (2 * height_) * height_ + i % height_]);
}

void window_rows::move_to(i64 row) {
  for (i64 fresh = row == 0 ? 0 : height_ - 1; fresh < height_; ++fresh) {
    for (i64 depth = 0; depth < depth_; ++depth) strip_.read(depth, row + fresh, memory_[depth * height_ + top_]);
    top_ = top_ + 1 == height_ ? 0 : top_ + 1;
  }
}

}  // namespace tilewave::detail
