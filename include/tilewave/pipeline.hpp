#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tilewave/arithmetic.hpp>
#include <tilewave/calc.hpp>
#include <tilewave/description.hpp>
#include <tilewave/executor.hpp>
#include <tilewave/export.hpp>
#include <tilewave/file.hpp>
#include <tilewave/filter.hpp>
#include <tilewave/geometry.hpp>
#include <tilewave/image.hpp>
#include <tilewave/keys.hpp>
#include <tilewave/light.hpp>
#include <tilewave/missing.hpp>
#include <tilewave/objects.hpp>
#include <tilewave/project.hpp>
#include <tilewave/scan.hpp>
#include <tilewave/select.hpp>
#include <tilewave/statistics.hpp>
#include <tilewave/step.hpp>
#include <tilewave/stretch.hpp>
#include <tilewave/terrain.hpp>
#include <tilewave/tone.hpp>

namespace tilewave {

namespace detail {
struct program;
}  // namespace detail

struct run_options {
  image_options input{};
  write_options output{};
  bool dry_run = false;  ///< Plan the passes and tell the executor's `on_pass`, but read no samples and write nothing.
};

/// What a step of a pipeline works along, in place of the `axis` and `segments` of its options.
struct line_choice {
  char axis = 0;  ///< One of t, z, c, y, x and s.
  std::optional<operand> segments{};
};

/// A graph of up to 256 steps whose input is still open. It runs in as few passes as they allow, and every result has
/// the bits of the steps run one by one.
///
/// Adding a step checks its options and names, and running checks every step against its input, and every output,
/// before any work. Both throw `invalid_argument`, naming the step. In a path, "{name}" stands for the name of the
/// input file without its extension.
class TILEWAVE_API pipeline {
 public:
  // Each step is described with the function of its name.
  pipeline& stretch(const stretch_options& options = {}) { return append(tilewave::stretch.with(options)); }
  pipeline& gray(const gray_options& options = {}) { return append(tilewave::gray.with(options)); }
  pipeline& light(const light_options& options) { return append(tilewave::light.with(options)); }
  pipeline& invert() { return append(tilewave::invert.with({})); }
  pipeline& gamma(const gamma_options& options) { return append(tilewave::gamma.with(options)); }
  pipeline& threshold(const threshold_options& options = {}) { return append(tilewave::threshold.with(options)); }
  pipeline& clahe(const clahe_options& options = {}) { return append(tilewave::clahe.with(options)); }
  pipeline& composite(const composite_options& options = {}) { return append(tilewave::composite.with(options)); }

  pipeline& cast(dtype type, const cast_options& options = {});
  pipeline& add(const operand& second, const arithmetic_options& options = {});
  pipeline& subtract(const operand& second, const arithmetic_options& options = {});
  pipeline& multiply(const operand& second, const arithmetic_options& options = {});
  pipeline& divide(const operand& second, const arithmetic_options& options = {});
  pipeline& negate(const arithmetic_options& options = {});
  pipeline& calibrate(const arithmetic_options& options = {}) { return append(tilewave::calibrate.with(options)); }
  pipeline& calc(std::string_view expression, const calc_options& options = {});
  pipeline& mask(const operand& valid, const mask_options& options = {});
  pipeline& fill_nodata(const fill_nodata_options& options) { return append(tilewave::fill_nodata.with(options)); }

  pipeline& warp(const warp_options& options) { return append(tilewave::warp.with(options)); }
  pipeline& resize(const resize_options& options) { return append(tilewave::resize.with(options)); }
  pipeline& crop(const crop_options& area) { return append(tilewave::crop.with(area)); }
  pipeline& deskew(const deskew_options& options) { return append(tilewave::deskew.with(options)); }
  pipeline& pad(const pad_options& options) { return append(tilewave::pad.with(options)); }
  pipeline& reslice(const reslice_options& options) { return append(tilewave::reslice.with(options)); }
  pipeline& stack(char axis, const std::vector<operand>& images);
  pipeline& flip(char axis);
  pipeline& pick(char axis, const std::vector<std::int64_t>& indices);
  pipeline& pick_named(char axis, std::string_view names);
  pipeline& transpose();

  pipeline& gaussian(const gaussian_options& options) { return append(tilewave::gaussian.with(options)); }
  pipeline& high_pass(const gaussian_options& options) { return append(tilewave::high_pass.with(options)); }
  pipeline& laplacian(const derivative_options& options) { return append(tilewave::laplacian.with(options)); }
  pipeline& gradient(const derivative_options& options) { return append(tilewave::gradient.with(options)); }
  pipeline& mean_filter(const window_options& options) { return append(tilewave::mean_filter.with(options)); }
  pipeline& median_filter(const window_options& options) { return append(tilewave::median_filter.with(options)); }
  pipeline& minimum_filter(const window_options& options) { return append(tilewave::minimum_filter.with(options)); }
  pipeline& maximum_filter(const window_options& options) { return append(tilewave::maximum_filter.with(options)); }
  pipeline& opening(const window_options& options) { return append(tilewave::opening.with(options)); }
  pipeline& closing(const window_options& options) { return append(tilewave::closing.with(options)); }
  pipeline& tophat(const window_options& options) { return append(tilewave::tophat.with(options)); }
  pipeline& variance_filter(const box_options& options) { return append(tilewave::variance_filter.with(options)); }
  pipeline& stddev_filter(const box_options& options) { return append(tilewave::stddev_filter.with(options)); }
  pipeline& entropy_filter(const box_options& options) { return append(tilewave::entropy_filter.with(options)); }
  pipeline& wiener(const wiener_options& options) { return append(tilewave::wiener.with(options)); }
  pipeline& nl_means(const nl_means_options& options) { return append(tilewave::nl_means.with(options)); }
  pipeline& convolve(const operand& kernel, const convolve_options& options = {});

  pipeline& label(const label_options& options = {}) { return append(tilewave::label.with(options)); }
  pipeline& relabel(const planes_options& options = {}) { return append(tilewave::relabel.with(options)); }
  pipeline& fill_holes(const planes_options& options = {}) { return append(tilewave::fill_holes.with(options)); }
  pipeline& measure(const measure_options& options = {}) { return append(tilewave::measure.with(options)); }
  pipeline& filter_objects(const filter_objects_options& options) {
    return append(tilewave::filter_objects.with(options));
  }
  pipeline& distance(const distance_options& options = {}) { return append(tilewave::distance.with(options)); }
  pipeline& expand_labels(const expand_labels_options& options) {
    return append(tilewave::expand_labels.with(options));
  }
  pipeline& maxima(const maxima_options& options) { return append(tilewave::maxima.with(options)); }
  pipeline& watershed(const watershed_options& options) { return append(tilewave::watershed.with(options)); }
  pipeline& split_objects(const split_objects_options& options = {}) {
    return append(tilewave::split_objects.with(options));
  }
  pipeline& overlay(const overlay_options& options) { return append(tilewave::overlay.with(options)); }
  pipeline& colorize(const colorize_options& options = {}) { return append(tilewave::colorize.with(options)); }

  pipeline& slope(const slope_options& options = {}) { return append(tilewave::slope.with(options)); }
  pipeline& hillshade(const hillshade_options& options = {}) { return append(tilewave::hillshade.with(options)); }

  pipeline& project(const project_options& options = {}) { return append(tilewave::project.with(options)); }
  pipeline& summarize(const summarize_options& options = {}) { return append(tilewave::summarize.with(options)); }

  // These take their nodata from their images. Those that give two arrays give a table.
  pipeline& sort(const sort_options& options = {}, const line_choice& lines = {});
  pipeline& argsort(const sort_options& options = {}, const line_choice& lines = {});
  pipeline& sort_by_key(const operand& values, const sort_options& options = {});
  pipeline& top_k(std::int64_t k, const top_k_options& options = {}, char axis = 0);
  pipeline& unique();
  pipeline& runs();
  pipeline& reduce_by_key(const operand& values, reduce_op op = reduce_op::sum);
  pipeline& bincount(const std::optional<operand>& weights = {}, std::optional<std::int64_t> length = {});
  pipeline& gather(const operand& indices, char axis = 0);

  pipeline& scan(const scan_options& options = {}, const line_choice& lines = {});
  pipeline& offsets();
  pipeline& invert_permutation();
  pipeline& select(const select_options& options);

  /// With a mask that may be a file or a name, in place of the options' own.
  pipeline& select(const select_options& options, const operand& mask);

  /// Names the current image, so that `named{name}` can stand for it from here on. "input" names the input.
  pipeline& as(std::string_view name);

  /// Names a file or an array.
  pipeline& with(std::string_view name, const operand& image);

  /// Goes on from another image.
  pipeline& use(const operand& image);

  /// Writes the current image or table, and goes on. No file takes its name until all of a run's outputs are whole.
  pipeline& save(const std::filesystem::path& file);

  /// Adds a step of `steps()`.
  pipeline& then(const step_call& step);

  /// The steps, without the arguments that have their default; and what `with` has named.
  [[nodiscard]] std::vector<step_call> calls() const;
  [[nodiscard]] std::vector<named_input> inputs() const;

  /// The files that `save` writes for this input file.
  [[nodiscard]] std::vector<std::filesystem::path> saved_files(const std::filesystem::path& input) const;

  /// The files that the steps read beside this input file, each once.
  [[nodiscard]] std::vector<std::filesystem::path> operand_files(const std::filesystem::path& input) const;

  /// The result lives where the input does. `saving` is for the files that the steps save.
  image operator()(const image_view& input, const executor& on = default_executor(),
                   const write_options& saving = {}) const;

  /// Returns what the output now means, such as its white level and nodata. If the last step has a `dtype` that is not
  /// given, it takes the output's.
  image_info operator()(const image_view& input, const view& output, const executor& on = default_executor(),
                        const write_options& saving = {}) const;

  /// Does no work. The steps may save no file.
  [[nodiscard]] lazy operator()(const lazy& input) const;

  /// Whether the result is a table, which `tabulate` and `run` give, and the calls above do not.
  [[nodiscard]] bool gives_table() const;

  /// The names of that table's columns. It reads only headers.
  [[nodiscard]] std::vector<std::string> columns(const std::filesystem::path& input,
                                                 const image_options& options = {}) const;

  /// The columns live where the first input does.
  [[nodiscard]] table tabulate(const lazy& input, const executor& on = default_executor(),
                               const write_options& saving = {}) const;
  [[nodiscard]] table tabulate(const std::filesystem::path& input, const run_options& options = {},
                               const executor& on = default_executor()) const;

  /// From file to file, in pieces. With no steps, it converts. An output with no extension and no format, such as "-",
  /// takes the input's format, or CSV for a table. A saved file takes the format of its extension, and a quality or a
  /// compression goes to each file whose format has one.
  void run(const std::filesystem::path& input, const std::filesystem::path& output, const run_options& options = {},
           const executor& on = default_executor()) const;

  /// Summarises the result of the steps without storing it.
  [[nodiscard]] statistics stats(const std::filesystem::path& input, const stats_options& options = {},
                                 const executor& on = default_executor()) const;
  [[nodiscard]] statistics stats(const image_view& input, const stats_options& options = {},
                                 const executor& on = default_executor()) const;
  [[nodiscard]] statistics stats(const lazy& input, const stats_options& options = {},
                                 const executor& on = default_executor()) const;

 private:
  pipeline& append(const detail::step_use& step);
  [[nodiscard]] const detail::program& held() const;

  template <class Change>
  pipeline& changed(Change change);

  std::shared_ptr<const detail::program> program_;  ///< Null while it is empty.
};

}  // namespace tilewave
