#pragma once

#include "io/reader.hpp"

namespace tilewave::detail {

/// Reads a box of the image's own axes, however they are stored.
void read_upright(reader& source, const box& region, std::byte* into);

/// Where a plane of an image lies among the stacks that it is joined from.
struct plane_place {
  i64 part = 0;
  i64 page = 0;
};

inline constexpr i64 most_open_parts = 64;

/// One image from stacks of equal planes, which may each be stored in their own order but must allow any box.
/// `header` describes the whole, and `planes` are in its order. `open` is called whenever a part is needed and is not
/// among the `most_open_parts` that stay open, by one thread at a time. Throws `file_fault` if the planes differ.
std::unique_ptr<reader> join_planes(reader::header header, std::vector<plane_place> planes, i64 parts,
                                    std::function<std::unique_ptr<reader>(i64)> open);

}  // namespace tilewave::detail
