#pragma once

// Images as a stack of volumes, [volume, z, y, x].

#include "graph/value.hpp"

namespace tilewave::detail {

class volume_layout {
 public:
  volume_layout(const image_info& image, bool takes_planes_apart);

  shape lengths;
  std::string apart{};  ///< The axes that count the volumes, slowest first.
  shape apart_lengths{};
  std::string together{};  ///< Those of z, y and x that the volumes have.

  [[nodiscard]] bool is_deep() const { return lengths[1] > 1; }

  /// Of the image's shape, with perhaps one more axis after it. The result can be read in any order.
  [[nodiscard]] node_ptr split(context& call, const node_ptr& image) const;
  [[nodiscard]] node_ptr restored(context& call, const node_ptr& volumes) const;

 private:
  shape order_;
  shape turned_;
};

}  // namespace tilewave::detail
