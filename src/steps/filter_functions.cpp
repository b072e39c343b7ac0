// Each filter on its own is a pipeline of one step.

#include <tilewave/pipeline.hpp>

namespace tilewave {

image gaussian(const image_view& input, const gaussian_options& options, const executor& on) {
  return pipeline{}.gaussian(options)(input, on);
}

void gaussian(const image_view& input, const view& output, const gaussian_options& options, const executor& on) {
  pipeline{}.gaussian(options)(input, output, on);
}

image mean_filter(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.mean_filter(options)(input, on);
}

void mean_filter(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.mean_filter(options)(input, output, on);
}

image median_filter(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.median_filter(options)(input, on);
}

void median_filter(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.median_filter(options)(input, output, on);
}

image minimum_filter(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.minimum_filter(options)(input, on);
}

void minimum_filter(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.minimum_filter(options)(input, output, on);
}

image maximum_filter(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.maximum_filter(options)(input, on);
}

void maximum_filter(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.maximum_filter(options)(input, output, on);
}

image opening(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.opening(options)(input, on);
}

void opening(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.opening(options)(input, output, on);
}

image closing(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.closing(options)(input, on);
}

void closing(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.closing(options)(input, output, on);
}

image tophat(const image_view& input, const window_options& options, const executor& on) {
  return pipeline{}.tophat(options)(input, on);
}

void tophat(const image_view& input, const view& output, const window_options& options, const executor& on) {
  pipeline{}.tophat(options)(input, output, on);
}

image convolve(const image_view& input, const const_view& kernel, const convolve_options& options, const executor& on) {
  return pipeline{}.convolve(kernel, options)(input, on);
}

void convolve(const image_view& input, const view& output, const const_view& kernel, const convolve_options& options,
              const executor& on) {
  pipeline{}.convolve(kernel, options)(input, output, on);
}

}  // namespace tilewave
