#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <tilewave/array.hpp>
#include <tilewave/export.hpp>
#include <tilewave/metadata.hpp>
#include <tilewave/scalar.hpp>

namespace tilewave {

/// Everything about an image but its samples.
struct image_info {
  dtype type = dtype::u8;
  tilewave::shape shape{};

  /// A letter an axis, from "tzcyxs" in any order: time, depth, channel plane, row, column, sample of a pixel.
  std::string axes{};

  scalar white{};                  ///< The value of full brightness.
  bool alpha = false;              ///< Whether the last sample along `s` is opacity.
  std::optional<scalar> nodata{};  ///< The value that marks a missing sample.
  tilewave::metadata metadata{};

  /// Whether `alpha` is set only because a bare array of another type than u8 has four samples.
  bool alpha_is_assumed = false;
};

/// Whether a file's palette stays beside its samples, or turns them into RGB.
enum class palette_use : std::uint8_t { keep, expand };

/// Overrides what a file says, or what is assumed of a bare array.
struct image_options {
  /// For a bare array the default is x; yx; yxs if the last of three is 3 or 4, else zyx; zyxs likewise, else tzyx;
  /// tzcyx; tzcyxs.
  std::string axes{};
  std::optional<bool> alpha{};    ///< For a bare array, the fourth of four samples is alpha.
  std::optional<scalar> white{};  ///< For a bare array, the integer type's maximum, or 1.0.
  std::optional<scalar> nodata{};
  std::optional<bool> classes{};  ///< Whether the values are classes or labels. It also keeps a file's palette.

  /// By default a colour map is kept in a file from ImageJ, in a GeoTIFF and on 16 bits, and is expanded elsewhere.
  std::optional<palette_use> palette{};

  std::optional<std::int64_t> series{};  ///< Which of a file's images to read, from 0. By default its first.
  std::optional<std::int64_t> level{};   ///< Which of that image's resolutions to read. By default 0, the full one.

  /// 'z', 't' or 'c': the path is a folder or a pattern of numbered files, which lie along that axis.
  std::optional<char> sequence{};
};

/// Samples that someone else owns, with their meaning.
class TILEWAVE_API image_view {
 public:
  image_view(const const_view& samples, const image_options& options = {});

  /// Throws `invalid_argument` if `info` does not describe `samples`. Being a template, it leaves braces to the
  /// options.
  template <std::same_as<image_info> Info>
  image_view(const const_view& samples, Info info) : samples_(samples), info_(std::move(info)) {
    check();
  }

  [[nodiscard]] const const_view& samples() const& { return samples_; }
  [[nodiscard]] const_view samples() const&& { return samples_; }
  [[nodiscard]] const image_info& info() const& { return info_; }
  [[nodiscard]] image_info info() const&& { return info_; }

 private:
  void check() const;

  const_view samples_;
  image_info info_;
};

/// Samples and their meaning. Copies share the samples.
class image : public image_view {
 public:
  explicit image(const array& samples, const image_options& options = {})
      : image_view(samples, options), samples_(samples) {}

  template <std::same_as<image_info> Info>
  image(const array& samples, Info info) : image_view(samples, std::move(info)), samples_(samples) {}

  [[nodiscard]] const array& samples() const& { return samples_; }
  [[nodiscard]] array samples() const&& { return samples_; }

 private:
  array samples_;
};

}  // namespace tilewave
