#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <string_view>

#include "io/fault.hpp"
#include "io/format.hpp"
#include "io/tiff/description.hpp"

namespace tilewave::detail {

/// Each fuzzer defines this. It may throw `file_error`.
void fuzz(std::string_view input);

inline void require(bool is_true) {
  if (!is_true) std::abort();
}

/// Reads up to a few MiB, in runs that end inside rows.
inline void read_some(reader& source) {
  const reader::header& header = source.describe();
  const image_info& image = header.image;
  require(std::ssize(image.axes) == image.shape.rank() && stored_shape(header).count() == image.shape.count());
  const i64 size = size_of(image.type);
  if (header.thread_memory > 64 * mib || header.block.count() * size > 4 * mib) return;
  for_each_piece(0, std::min(image.shape.count(), header.is_chunked ? 16 * kib : mib), 4099,
                 [&](i64, i64, i64 count, i64 first) {
                   for_each_box(first, count, stored_shape(header), [&](const box& region) {
                     byte_vector samples(to_size(region.count() * size));
                     source.read(region, samples.data());
                   });
                 });
}

inline void read_as_file(std::string_view input) {
  const descriptor file = descriptor::checked(memfd_create("input", MFD_CLOEXEC));
  file.write_at(0, std::ssize(input), input.data());
  read_some(*open_reader(fmt::format("/proc/self/fd/{}", file.number()), {.memory = mib}));
}

/// Checks what the TIFF reader relies on.
inline void check_description(const std::optional<stack_description>& stack) {
  if (!stack) return;
  const i64 pages = stack->lengths.pages();
  require(pages >= 1 && pages <= max_pages);
  require(stack->axes.empty() || std::ssize(stack->axes) == stack->array.rank());
  for (i64 plane = 0; plane < std::min<i64>(pages, 100); ++plane) require(stack->page_of_plane(plane) >= -1);
}

}  // namespace tilewave::detail

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer has one source file
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    tilewave::detail::fuzz({data, size});
  } catch (const tilewave::file_error&) {
    return 0;
  }
  return 0;
}
