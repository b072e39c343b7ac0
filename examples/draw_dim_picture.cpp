// Draws an underexposed picture of cells and writes it to a file: the input of `make demo`.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

#include <tilewave/tilewave.hpp>

namespace tw = tilewave;

namespace {

constexpr int width = 768;
constexpr int height = 512;

/// Adds a round cell with a bright rim and a nucleus.
void add_cell(std::vector<double>& light, double centre_x, double centre_y, double radius, double brightness) {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double dx = (x - centre_x) / radius;
      const double dy = (y - centre_y) / radius;
      const double squared = dx * dx + dy * dy;
      if (squared >= 1) continue;
      const double body = (0.3 + 0.4 * squared * squared) * std::min(1.0, 8 * (1 - squared));
      const double nucleus = 0.7 * std::exp(-14 * ((dx - 0.2) * (dx - 0.2) + dy * dy));
      double& pixel = light[y * width + x];
      pixel = std::max(pixel, brightness * (body + nucleus));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: draw_dim_picture OUTPUT\n", stderr);
    return 2;
  }

  std::mt19937 random(7);
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  std::vector<double> light(width * height);
  for (int cell = 0; cell < 48; ++cell) {
    const double x = between(0, width);
    const double y = between(0, height);
    const double radius = between(18, 48);
    add_cell(light, x, y, radius, between(0.5, 1));
  }

  // Only the darkest tenth of the 16-bit range is used.
  std::vector<std::uint16_t> pixels;
  pixels.reserve(light.size());
  for (const double value : light) pixels.push_back(static_cast<std::uint16_t>(1500 + 4500 * value + between(0, 250)));

  try {
    tw::write(tw::const_view(pixels.data(), {height, width}), argv[1], {.overwrite = true});
  } catch (const tw::error& problem) {
    std::fprintf(stderr, "draw_dim_picture: %s\n", problem.what());
    return 1;
  }
}
