// Which kernels make up each filter. The choices depend on the image and the options alone, because they fix the order
// of the sums.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/image.hpp"
#include "operations/filter/filter_node.hpp"

namespace tilewave::detail {
namespace {

/// What a separable filter does along one axis.
struct line_filter {
  reach window;
  std::vector<double> weights{1};  ///< Unused where it slides, or takes an extreme.
  bool slides = false;
};

per_axis<i64> sides_of(const image_info& image) {
  return {length_of(image, 'z'), length_of(image, 'y'), length_of(image, 'x')};
}

/// Has `stage` launch a kernel with these weights.
template <class Kernel>
void set_weighted_launch(filter_stage& stage, filter_math math, const std::vector<double>& weights) {
  const array table(math == filter_math::single_sum ? dtype::f32 : dtype::f64, {std::ssize(weights)});
  if (math == filter_math::single_sum) {
    std::ranges::transform(weights, static_cast<float*>(table.data()), [](double w) { return static_cast<float>(w); });
  } else {
    std::ranges::copy(weights, static_cast<double*>(table.data()));
  }
  filter_weights few;
  if (const i64 bytes = table.size() * size_of(table.type()); bytes <= i64{sizeof few.inside}) {
    std::copy_n(static_cast<const std::byte*>(table.data()), bytes, few.inside);
  } else {
    stage.weights = table;
  }
  stage.launch = [math, few](lane& on, const filter_frame& frame, const std::byte* many) {
    Kernel kernel{frame, math, few};
    kernel.weights.table = many;
    on.launch(kernel);
  };
}

/// e^-x for x from 0 to 32. The C library's last bit depends on its version and on the processor.
double decay(double x) {
  const double halvings = std::floor(x / std::numbers::ln2);
  const double rest = x - halvings * std::numbers::ln2;
  double sum = 1;
  for (int term = 18; term > 0; --term) sum = 1 - sum * rest / term;
  return sum * power_of_two(-static_cast<int>(halvings));
}

/// Weights in proportion to `weight(offset)` that add up to 1. Beyond `length` on either side a window meets only what
/// it has met before, so the weights out there are added to those within. With a `factor`, each is then
/// multiplied by that.
line_filter weighted(reach window, i64 length, filter_border border, const std::function<double(i64)>& weight,
                     const std::function<double(i64)>& factor = {}) {
  const bool folds = window.before > length;
  const bool repeats = border == filter_border::reflect;
  line_filter line{folds ? reach{length, 2 * length + (repeats ? 0 : 1)} : window};
  line.weights.assign(static_cast<std::size_t>(line.window.size), 0);
  std::vector<double> products = line.weights;
  for (i64 offset = -window.before; offset < window.size - window.before; ++offset) {
    i64 place = offset + line.window.before;
    if (folds)
      place = repeats ? (place % (2 * length) + 2 * length) % (2 * length) : std::clamp<i64>(place, 0, 2 * length);
    line.weights[static_cast<std::size_t>(place)] += weight(offset);
    if (factor) products[static_cast<std::size_t>(place)] += weight(offset) * factor(offset);
  }
  const double total = std::accumulate(line.weights.begin(), line.weights.end(), 0.0);
  if (factor) line.weights = std::move(products);
  for (double& share : line.weights) share /= total;
  return line;
}

double terms_of(const line_filter& down, const line_filter& across) {
  return static_cast<double>(down.window.size + across.window.size);
}

/// `keys` says which extreme to take. Without it the stage sums.
filter_stage separable_stage(dtype type, std::optional<filter_math> keys, std::size_t axis, const line_filter& down,
                             const line_filter& across, bool turns) {
  const double terms = terms_of(down, across);
  const filter_math math = keys.value_or(sum_for(type, terms));
  filter_stage stage{.down = axis, .turns = turns, .cost = (20 + (down.slides ? 20 : terms)) * term_cost(math, type)};
  stage.window[along_x] = across.window;
  stage.window[axis] = down.window;
  if (!keys) stage.unrounded = precision_for(type) == precision::f32 ? dtype::f32 : dtype::f64;
  if (down.slides) {
    stage.launch = [math](lane& on, const filter_frame& frame, const std::byte*) {
      on.launch(sliding_kernel{frame, math});
    };
    return stage;
  }
  std::vector<double> weights = down.weights;
  weights.insert(weights.end(), across.weights.begin(), across.weights.end());
  set_weighted_launch<separable_kernel>(stage, math, weights);
  return stage;
}

/// Along z, then y, then x. A small window takes y and x in one kernel, and a wide one is turned to lie along `down`.
std::vector<filter_stage> separable_stages(dtype type, std::optional<filter_math> keys,
                                           const per_axis<line_filter>& lines) {
  std::vector<filter_stage> stages;
  const auto add = [&](std::size_t axis, const line_filter& down, const line_filter& across, bool turns) {
    if (turns || down.window.size * across.window.size > 1) {
      stages.push_back(separable_stage(type, keys, axis, down, across, turns));
    }
  };
  const auto& [z, y, x] = lines;
  add(along_z, z, {}, false);
  if (x.slides || x.window.size > separable_kernel::widest) {
    add(along_y, y, {}, true);
    add(along_x, x, {}, true);
    if (x.slides && y.slides && x.window.size == y.window.size) {
      const filter_math math = keys.value_or(sum_for(type, terms_of(x, {})));
      stages[stages.size() - 2].launch_with_next = [math](lane& on, const filter_frame& own, const filter_frame& next) {
        on.launch(sliding_square_kernel{{own, math}, {next, math}});
      };
    }
  } else if (y.slides) {
    add(along_y, y, {}, false);
    add(along_y, {}, x, false);
  } else {
    add(along_y, y, x, false);
  }
  if (!stages.empty()) stages.back().unrounded.reset();
  return stages;
}

}  // namespace

filter_math sum_for(dtype type, double burden) {
  const double most = size_of(type) == 1 ? 8192 : 128;
  return precision_for(type) == precision::f32 && burden <= most ? filter_math::single_sum : filter_math::double_sum;
}

double term_cost(filter_math math, dtype type) {
  return 0.006 * static_cast<double>(is_sum(math) ? (math == filter_math::single_sum ? 4 : 8) : size_of(type));
}

filter_stage stage_around(const per_axis<i64>& size) {
  filter_stage stage;
  std::ranges::transform(size, stage.window.begin(), [](i64 side) { return reach{side / 2, side}; });
  return stage;
}

std::vector<filter_stage> gaussian_stages(const image_info& image, const per_axis<double>& sigma, filter_border border,
                                          const per_axis<int>& orders) {
  per_axis<line_filter> lines;
  // Both sides of a bell have the same heights, as do axes with one sigma. A small call feels the saving.
  std::vector<double> heights;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (axis > 0 && sigma[axis] != sigma[axis - 1]) heights.clear();
    const auto radius = static_cast<i64>(std::floor(4 * sigma[axis] + 0.5));
    if (radius == 0) continue;
    const auto sigmas = [&](i64 offset) { return static_cast<double>(offset) / sigma[axis]; };
    const std::function<double(i64)> slope = [&](i64 offset) {
      return (orders[axis] == 1 ? sigmas(offset) : (sigmas(offset) * sigmas(offset) - 1) / sigma[axis]) / sigma[axis];
    };
    const auto height_at = [&](i64 offset) { return decay(sigmas(offset) * sigmas(offset) / 2); };
    while (std::ssize(heights) <= std::min(radius, kib)) heights.push_back(height_at(std::ssize(heights)));
    const auto bell = [&](i64 offset) {
      return std::abs(offset) <= kib ? heights[static_cast<std::size_t>(std::abs(offset))] : height_at(offset);
    };
    lines[axis] =
        weighted({radius, 2 * radius + 1}, sides_of(image)[axis], border, bell, orders[axis] > 0 ? slope : nullptr);
  }
  return separable_stages(image.type, {}, lines);
}

std::vector<filter_stage> mean_stages(const image_info& image, const per_axis<i64>& size, filter_border border) {
  per_axis<line_filter> lines;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const reach window{size[axis] / 2, size[axis]};
    const i64 length = sides_of(image)[axis];
    // Sliding visits every position of the window once for each line, however short the line is.
    const bool slides = window.size >= sliding_kernel::shortest && window.size / length <= length;
    lines[axis] = slides ? line_filter{window, {}, true} : weighted(window, length, border, [](i64) { return 1.0; });
  }
  return separable_stages(image.type, {}, lines);
}

std::vector<filter_stage> extreme_stages(const image_info& image, const per_axis<i64>& size, bool greatest,
                                         bool mirrored) {
  per_axis<line_filter> lines;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    // This much holds the whole line and some of the border, from every position.
    const i64 useful = std::min(size[axis], 2 * sides_of(image)[axis] + 1);
    lines[axis] = {{(useful - (mirrored ? 1 : 0)) / 2, useful}, {}, useful >= sliding_kernel::shortest};
  }
  return separable_stages(image.type, greatest ? filter_math::falling_keys : filter_math::rising_keys, lines);
}

filter_stage copying_stage(const image_info& image) {
  return separable_stage(image.type, filter_math::rising_keys, along_y, {}, {}, false);
}

std::vector<filter_stage> median_stages(const image_info& image, const per_axis<i64>& size, bool skips_missing) {
  const auto taps = static_cast<double>(size[0] * size[1] * size[2]);
  if (taps == 1) return {};
  const double rounds = taps < 50 && !skips_missing ? 3 : 8.0 * static_cast<double>(size_of(image.type));
  filter_stage stage = stage_around(size);
  stage.cost = rounds * taps * term_cost(filter_math::rising_keys, image.type);
  // Histograms of bytes cost the same for any side.
  if (size_of(image.type) == 1 && !skips_missing)
    stage.cost = std::min(stage.cost, 20.0 * static_cast<double>(size[0]));
  stage.launch = [=](lane& on, const filter_frame& frame, const std::byte*) {
    on.launch(median_kernel{frame, skips_missing});
  };
  return {stage};
}

std::vector<filter_stage> convolution_stages(const image_info& image, const per_axis<i64>& size,
                                             const std::vector<double>& kernel) {
  // A convolution is a correlation with the kernel reversed.
  std::vector<double> weights;
  double terms = 0;
  double magnitude = 0;
  for (i64 z = size[along_z]; z-- > 0;) {
    for (i64 x = size[along_x]; x-- > 0;) {
      for (i64 y = size[along_y]; y-- > 0;) {
        weights.push_back(kernel[static_cast<std::size_t>((z * size[along_y] + y) * size[along_x] + x)]);
        terms += weights.back() != 0 ? 1 : 0;
        magnitude += std::abs(weights.back());
      }
    }
  }
  // Weights too small for an f32 need an f64 too.
  const bool is_faint = std::ranges::any_of(weights, [](double w) { return w != 0 && std::abs(w) < 0x1p-126; });
  const filter_math math = is_faint ? filter_math::double_sum : sum_for(image.type, terms * magnitude);
  filter_stage stage{.cost = (20 + terms) * term_cost(math, image.type)};
  for (std::size_t axis = 0; axis < 3; ++axis) stage.window[axis] = {(size[axis] - 1) / 2, size[axis]};
  set_weighted_launch<correlation_kernel>(stage, math, weights);
  return {stage};
}

}  // namespace tilewave::detail
