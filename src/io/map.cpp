#include <tilewave/map.hpp>

#include <sys/mman.h>

#include "core/float_mode.hpp"
#include "core/image.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"

namespace tilewave {
namespace detail {
namespace {

std::shared_ptr<void> map_privately(const descriptor& file, std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  if (start == MAP_FAILED) refuse_with_code();
  return {start, [bytes](void* address) { munmap(address, bytes); }};
}

view arranged(view stored, const arrangement& how) {
  stored = stored.permuted(how.order);
  for (int axis = 0; axis < stored.rank(); ++axis) {
    const i64 length = stored.shape()[axis];
    if ((how.flipped >> axis & 1U) != 0) stored = stored.sliced(axis, length - 1, length, -1);
  }
  return stored;
}

image map_file(const std::filesystem::path& path, const image_options& options) {
  // Opening a pipe would take bytes from it.
  std::error_code ignored;
  if (path == "-" || is_other(status(path, ignored))) refuse("it is not a regular file. Use read instead.");
  if (is_store(path) || options.sequence) refuse("its samples lie in many files. Use read or open instead.");
  input_file file(path, {}, options);
  const descriptor* regular = file.regular_file();
  const reader::header header = read_any_format(file)->describe();
  if (regular == nullptr || !header.raw) refuse("its samples need decoding, or are unevenly spaced. Use read instead.");
  std::shared_ptr<void> owner = map_privately(*regular, to_size(file.size().value_or(0)));
  view samples(static_cast<std::byte*>(owner.get()) + header.raw->offset, header.image.type, stored_shape(header),
               header.raw->strides);
  if (header.raw->swapped) samples = samples.byte_swapped();
  if (header.rearranged) samples = arranged(samples, *header.rearranged);
  return {array(samples, std::move(owner)), overridden(header.image, options)};
}

}  // namespace
}  // namespace detail

image map(const std::filesystem::path& path, const image_options& options) {
  const detail::default_float_mode mode;
  return detail::naming_file("map", path.string(), [&] { return detail::map_file(path, options); });
}

}  // namespace tilewave
