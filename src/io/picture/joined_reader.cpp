#include "io/picture/joined_reader.hpp"

#include <map>
#include <mutex>

#include "core/image.hpp"
#include "io/blocks/boxes.hpp"
#include "io/fault.hpp"
#include "io/format.hpp"

namespace tilewave::detail {
namespace {

shape axes_between(const shape& values, int first, int last) {
  shape some;
  for (int axis = first; axis < last; ++axis) some.push_back(values[axis]);
  return some;
}

/// The values for y, x and any s.
shape within_plane(const image_info& image, const shape& values) {
  return axes_between(values, axis_of(image, 'y'), values.rank());
}

class joined_reader final : public format_reader {
 public:
  joined_reader(header whole, std::vector<plane_place> planes, i64 parts,
                std::function<std::unique_ptr<reader>(i64)> open)
      : planes_(std::move(planes)), open_(std::move(open)) {
    header_ = std::move(whole);
    header_.rearranged.reset();
    header_.raw.reset();
    header_.pattern = access::random;
    header_.block = {};
    for (i64 index = 0; index < parts; ++index) add_costs(part(index)->describe());
  }

  void read(const box& region, std::byte* into) override {
    const image_info& image = header_.image;
    const int y = axis_of(image, 'y');
    const box in_plane{within_plane(image, region.origin), within_plane(image, region.extent)};
    const box outer{axes_between(region.origin, 0, y), axes_between(region.extent, 0, y)};
    for_each_run(outer, axes_between(image.shape, 0, y), [&](i64 first, i64 count) {
      for (const auto [index, page] : std::span(planes_).subspan(to_size(first), to_size(count))) {
        const std::shared_ptr<reader> source = part(index);
        const bool is_stack = axis_of(source->describe().image, 'y') > 0;
        read_upright(*source,
                     is_stack ? box{inserted(in_plane.origin, 0, page), inserted(in_plane.extent, 0, 1)} : in_plane,
                     into);
        into += in_plane.count() * size_of(image.type);
      }
    });
  }

 private:
  void add_costs(const header& part) {
    header_.thread_memory = std::max(header_.thread_memory, part.thread_memory);
    if (part.pattern != access::blocks || header_.pattern == access::blocks) return;
    header_.pattern = access::blocks;
    header_.block = filled(axis_of(header_.image, 'y'), 1);
    for (int axis = axis_of(part.image, 'y'); axis < part.block.rank(); ++axis)
      header_.block.push_back(part.block[part.rearranged ? static_cast<int>(part.rearranged->order[axis]) : axis]);
  }

  std::shared_ptr<reader> part(i64 index) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = parts_.find(index); found != parts_.end()) return found->second;
    if (std::ssize(parts_) == most_open_parts) parts_.erase(parts_.begin());
    std::unique_ptr<reader> opened = open_(index);
    const image_info& image = opened->describe().image;
    if (image.type != header_.image.type ||
        within_plane(image, image.shape) != within_plane(header_.image, header_.image.shape))
      refuse_damaged("its planes differ in size or type");
    return parts_[index] = std::move(opened);
  }

  std::vector<plane_place> planes_;
  std::function<std::unique_ptr<reader>(i64)> open_;
  std::mutex mutex_;
  std::map<i64, std::shared_ptr<reader>> parts_;
};

}  // namespace

void read_upright(reader& source, const box& region, std::byte* into) {
  const reader::header& header = source.describe();
  if (!header.rearranged) return source.read(region, into);
  const arrangement& how = *header.rearranged;
  const auto is_flipped = [&](int axis) { return (how.flipped >> axis & 1U) != 0; };
  box stored = region;
  for (int axis = 0; axis < region.rank(); ++axis) {
    const i64 end = region.origin[axis] + region.extent[axis];
    stored.origin[static_cast<int>(how.order[axis])] =
        is_flipped(axis) ? header.image.shape[axis] - end : region.origin[axis];
    stored.extent[static_cast<int>(how.order[axis])] = region.extent[axis];
  }
  const i64 size = size_of(header.image.type);
  byte_vector samples(to_size(region.count() * size));
  source.read(stored, samples.data());

  const shape dense = dense_strides(stored.extent, size);
  const std::byte* corner = samples.data();
  shape strides;
  for (int axis = 0; axis < region.rank(); ++axis) {
    const i64 stride = dense[static_cast<int>(how.order[axis])];
    strides.push_back(is_flipped(axis) ? -stride : stride);
    if (is_flipped(axis)) corner += (region.extent[axis] - 1) * stride;
  }
  copy_box(corner, strides, into, dense_strides(region.extent, size), region.extent, size);
}

std::unique_ptr<reader> join_planes(reader::header header, std::vector<plane_place> planes, i64 parts,
                                    std::function<std::unique_ptr<reader>(i64)> open) {
  return std::make_unique<joined_reader>(std::move(header), std::move(planes), parts, std::move(open));
}

}  // namespace tilewave::detail
