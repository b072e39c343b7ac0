#pragma once

// Neighbourhood filters as lists of stages, and the node that runs such a list on a chunk and its halo.

#include <array>
#include <functional>
#include <vector>

#include "kernels/filter.hpp"
#include "operations/point/point_step.hpp"

namespace tilewave::detail {

/// A window along one axis: that of position i starts at i - before.
struct reach {
  i64 before = 0;
  i64 size = 1;
};

/// One value for each of z, y and x.
template <class T>
using per_axis = std::array<T, 3>;

inline constexpr std::size_t along_z = 0;
inline constexpr std::size_t along_y = 1;
inline constexpr std::size_t along_x = 2;

/// One kernel, which takes what the stage before it made.
struct filter_stage {
  per_axis<reach> window{};
  std::size_t down = along_y;  ///< For x, the stage before must have turned.
  bool turns = false;          ///< It swaps y and x in memory.

  /// The real type that it writes, where the stage does not write the image's own samples.
  std::optional<dtype> unrounded{};

  double cost = 0;                 ///< Nanoseconds a sample on one core.
  std::optional<array> weights{};  ///< On the host.

  i64 host_bytes = 0;  ///< What its kernel allocates on the CPU, where that is more than a cache holds.

  /// Gets the weights on the lane's device.
  std::function<void(lane&, const filter_frame&, const std::byte*)> launch{};

  /// If set, it launches this stage and the next in their place. Neither has weights.
  std::function<void(lane&, const filter_frame&, const filter_frame&)> launch_with_next{};
};

struct filter_recipe {
  std::string name;
  filter_border border = filter_border::reflect;
  std::vector<filter_stage> stages{};
  bool subtracts = false;  ///< The result is the input less what the stages make of it.
  bool mixes_samples = false;
};

/// `input` has the axes y and x.
node_ptr filtered(context& call, image_ref input, filter_recipe recipe);

// The stages of each filter, for an image that is not empty. There are none if the filter changes nothing.

/// `orders` are those of its derivative along each axis, up to 2.
std::vector<filter_stage> gaussian_stages(const image_info& image, const per_axis<double>& sigma, filter_border border,
                                          const per_axis<int>& orders = {});
std::vector<filter_stage> mean_stages(const image_info& image, const per_axis<i64>& size, filter_border border);
std::vector<filter_stage> median_stages(const image_info& image, const per_axis<i64>& size, bool skips_missing);

/// An even window has its extra position before its centre or, if `mirrored`, after it.
std::vector<filter_stage> extreme_stages(const image_info& image, const per_axis<i64>& size, bool greatest,
                                         bool mirrored);

/// Sums are in f32 while their worst error stays within the promise of docs/numerics.md. `burden` is the number of
/// terms times the sum of the weights' magnitudes.
filter_math sum_for(dtype type, double burden);

/// Nanoseconds for one term of a sum or a minimum.
double term_cost(filter_math math, dtype type);

/// A stage without a kernel. An even window has its extra position before its centre.
filter_stage stage_around(const per_axis<i64>& size);

/// A minimum over one sample.
filter_stage copying_stage(const image_info& image);

/// `kernel` is in C order.
std::vector<filter_stage> convolution_stages(const image_info& image, const per_axis<i64>& size,
                                             const std::vector<double>& kernel);

}  // namespace tilewave::detail
