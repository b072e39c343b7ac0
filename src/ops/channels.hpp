#pragma once

#include <string>

#include "core/image.hpp"
#include "engine/rearrange.hpp"
#include "ops/point.hpp"
#include "ops/tally.hpp"

namespace tilewave::detail {

/// A request for one tally of all samples or, with `apart`, one for each `c` and `s`, with `s` innermost.
inline tally_request channel_request(const image_info& image, std::string name, bool apart, skip special) {
  tally_request request{
      .name = std::move(name), .length = image.shape.count(), .filter = make_filter(image.type, special, image.nodata)};
  if (!apart) return request;
  request.period = length_of(image, 'c');
  request.outer = request.period > 1 ? length_of(image, 't') * length_of(image, 'z') * request.period : request.period;
  request.inner = length_of(image, 's');
  request.length = request.length == 0 ? 0 : request.length / request.outer / request.inner;
  return request;
}

/// The samples of one `c` and `s`, numbered as their tallies are.
inline node_ptr channel_of(context& call, const lazy_image& input, i64 number) {
  box region = whole(input.info.shape);
  const i64 samples = length_of(input.info, 's');
  for (const char name : {'c', 's'}) {
    if (const int axis = axis_of(input.info, name); axis >= 0) {
      region.origin[axis] = name == 'c' ? number / samples : number % samples;
      region.extent[axis] = 1;
    }
  }
  return cropped(call, input.samples, region);
}

/// Every sample but alpha.
inline node_ptr colour_of(context& call, const lazy_image& input) {
  box region = whole(input.info.shape);
  if (input.info.alpha) --region.extent[region.rank() - 1];
  return cropped(call, input.samples, region);
}

}  // namespace tilewave::detail
