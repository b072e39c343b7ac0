#include "kernels/nl_means.hpp"

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"
#include "operations/geometry/join.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_searched = 65536;

/// Along z, y and x. An even size counts as the next odd one.
struct radii {
  per_axis<i64> patch;
  per_axis<i64> search;

  explicit radii(const nl_means_options& options) {
    const bool is_deep = options.patch.size() == 3 || options.search.size() == 3;
    const auto halved = [](const std::vector<i64>& given, const per_axis<i64>& usual) {
      const auto [z, y, x] = given.empty() ? usual : for_each_axis<i64>(given, 1);
      return per_axis<i64>{z / 2, y / 2, x / 2};
    };
    patch = halved(options.patch, is_deep ? per_axis<i64>{3, 5, 5} : per_axis<i64>{1, 7, 7});
    search = halved(options.search, is_deep ? per_axis<i64>{7, 11, 11} : per_axis<i64>{1, 23, 23});
  }

  /// It is never one pixel wide, for the samples of such a window's rows are not told apart.
  [[nodiscard]] per_axis<i64> window() const {
    return {2 * (patch[0] + search[0]) + 1, 2 * (patch[1] + search[1]) + 1,
            2 * std::max<i64>(patch[2] + search[2], 1) + 1};
  }
};

double samples_within(const per_axis<i64>& radius) {
  return static_cast<double>((2 * radius[0] + 1) * (2 * radius[1] + 1) * (2 * radius[2] + 1));
}

node_ptr lower_nl_means(const lowering& in, const nl_means_options& options) {
  const radii sides(options);
  nl_means_kernel how;
  std::ranges::copy(sides.patch, how.patch);
  std::ranges::copy(sides.search, how.search);
  how.colours = length_of(in.info(), 's') == 3 && colour_positions(in.info()) ? 3 : 1;
  // The shares of a patch add up to what scikit-image's fast mode sums, and this divides by what that does. The factor
  // makes up for the lesser weight of a pixel's match with itself, so that a strength smooths about as much.
  how.gain = static_cast<float>(
      std::sqrt(1.06 / (samples_within(sides.patch) * how.colours * (1 << nl_means_kernel::squarings))) /
      options.strength);

  filter_stage stage = stage_around(sides.window());
  stage.cost = samples_within(sides.search) * (0.7 + 0.4 * static_cast<double>(sides.patch[along_z]));
  stage.launch = [how](lane& on, const filter_frame& frame, const std::byte*) {
    nl_means_kernel kernel = how;
    static_cast<filter_frame&>(kernel) = frame;
    on.launch(kernel);
  };
  return filtered(in.call, in.image(), {"nl-means", options.border, {stage}, false, how.colours > 1});
}

const auto denoise =
    describe_part<nl_means_options>("nl-means")
        .infer([](const inference& in, const nl_means_options&) { return with_blended_values(in.image()); })
        .needs([](const vertex& self, std::size_t, const nl_means_options& options) {
          return footprint_around(radii(options).window(), self.image());
        })
        .lower(lower_nl_means);

lazy expand_nl_means(const lazy& input, const nl_means_options& options) {
  const checker check("nl-means");
  const image_info& image = info_of(input);
  check_filter_input(check, image, radii(options).window()[along_z] > 1 ? "Give the patch and the search as Y,X" : "");
  check_alpha_is_known(check, image);
  const i64 colours = length_of(image, 's') - 1;
  const lazy values = image.alpha ? input.sliced('s', 0, colours) : input;
  const lazy smooth = denoise(options, as_reals("nl-means", values, dtype::f32));
  const lazy result = with_point_step(smooth, {.name = "nl-means", .held = precision_for(image.type)},
                                      stored_like(info_of(values), info_of(smooth)));
  return image.alpha
             ? joined_as(with_nan_for_missing(with_blended_values(image)), 's', {result, input.sliced('s', colours, 1)})
             : result;
}

void check_nl_means_options(const checker& check, const nl_means_options& options) {
  if (!(options.strength >= 1e-30 && options.strength <= 1e30))
    check.refuse("the strength must be from 1e-30 to 1e30, not {}. Start with the noise's standard deviation.",
                 options.strength);
  if (!options.patch.empty()) check_each_axis<i64>(check, "patch", options.patch, 1, nl_means_kernel::longest_patch);
  if (!options.search.empty()) check_size(check, "search", options.search, most_searched);
}

const auto nl_means_description =
    describe(nl_means, step_family::filter, "Remove noise by averaging the pixels whose surroundings look alike")
        .details(
            "These are non-local means. Three values for the patch or the search make them three-dimensional, with the "
            "defaults 3,5,5 and 7,11,11. Red, green and blue are compared together, and alpha stays as it is.")
        .example("nl-means --strength 10 --search 9")
        .parameter(&nl_means_options::strength,
                   {.name = "strength",
                    .placeholder = "H",
                    .help = "In the image's values; start with the noise's standard deviation",
                    .is_required = true,
                    .is_leading = true})
        .lengths(
            &nl_means_options::patch,
            {.name = "patch", .placeholder = "[Z,]Y,X|N", .help = "The window that is compared, if not 7", .most = 3},
            as_window)
        .lengths(
            &nl_means_options::search,
            {.name = "search", .placeholder = "[Z,]Y,X|N", .help = "The window that is averaged, if not 23", .most = 3},
            as_window)
        .parameter(&nl_means_options::border, border_parameter())
        .check(check_nl_means_options)
        .expands_to(expand_nl_means);

}  // namespace
}  // namespace tilewave::detail
