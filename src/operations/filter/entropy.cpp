#include "kernels/entropy.hpp"

#include <bit>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "formula/power.hpp"
#include "operations/filter/around_missing.hpp"
#include "operations/filter/filter_step.hpp"
#include "operations/reduce/channels.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/volumes/voxel_node.hpp"

namespace tilewave::detail {
namespace {

stage_list entropy_stages(const image_info&, const box_options& options) {
  const per_axis<i64> size = for_each_axis<i64>(options.size, 1);
  const i64 taps = size[0] * size[1] * size[2];
  const auto term = [](i64 count) {
    const two_part<double> bits = log2_of_ratio(static_cast<double>(count));
    return static_cast<double>(count) * (bits.high + bits.low);
  };
  const double scale = power_of_two(31 - static_cast<int>(std::bit_width(static_cast<u64>(term(taps)))));
  const array steps(dtype::u32, {taps});
  u32 greatest = 0;
  for (i64 count = 0; count < taps; ++count) {
    const auto next = static_cast<u32>(std::rint(term(count + 1) * scale));
    static_cast<u32*>(steps.data())[count] = next - std::exchange(greatest, next);
  }
  filter_stage stage = stage_around(size);
  stage.unrounded = dtype::f32;
  stage.cost = 2 + 1.5 * static_cast<double>(size[along_z] * size[along_y]);
  stage.weights = steps;
  stage.launch = [greatest, unit = static_cast<float>(1 / (scale * static_cast<double>(taps)))](
                     lane& on, const filter_frame& frame, const std::byte* table) {
    on.launch(entropy_kernel{frame, reinterpret_cast<const u32*>(table), greatest, unit});
  };
  return {stage};
}

const auto count_levels =
    runs_as(describe_part<box_options>("entropy-filter").infer([](const inference& in, const box_options&) {
      return with_new_values(in.image(), dtype::f32);
    }),
            entropy_stages);

const auto find_range = describe_part<no_options>("entropy-filter")
                            .infer([](const inference&, no_options) { return numbers_info{}; })
                            .needs([](const vertex&, std::size_t, no_options) { return footprint::folded(); })
                            .lower([](const lowering& in, no_options) {
                              const interval range =
                                  finite_range(in.call, colour_of(in.call, in.image()), in.info().nodata);
                              return range ? numbers{{range.low(), range.high()}} : numbers{{0, 0}};
                            });

const auto to_levels =
    describe_part<no_options>("entropy-filter")
        .takes({value_kind::image, value_kind::numbers})
        .infer([](const inference& in, no_options) { return with_new_values(in.image(), dtype::u8); })
        .pointwise()
        .lower([](const lowering& in, no_options) {
          return levels_within(in.call, in.samples(), {in.measured(1).values.at(0), in.measured(1).values.at(1)});
        });

lazy expand_entropy(const lazy& input, const box_options& options) {
  const std::string name = "entropy-filter";
  const image_info& image = info_of(input);
  check_filter_input<i64>(checker(name), image, "size", options.size, 1);
  check_alpha_is_known(checker(name), image);
  const lazy values = relabelled(input, without_nodata(info_of(without_alpha(input))));
  const bool has_levels = image.type == dtype::u8 || image.type == dtype::boolean;
  lazy result = count_levels(options, has_levels ? values : to_levels({}, values, find_range({}, input)));
  image_info meaning = info_of(result);
  if (may_miss_samples(image)) {
    // A minimum is missing wherever its window touches something missing.
    meaning.nodata = std::nan("");
    result = with_samples_of(name, minimum_filter(with_gaps(input), {options.size}), result, meaning);
  }
  meaning.alpha = image.alpha;
  return image.alpha ? with_samples_of(name, input, result, meaning) : result;
}

const auto entropy_description =
    describe_box(entropy_filter, "Give the entropy of a window, which is high on texture", 9)
        .details(
            "The result is f32, in bits. The levels are u8's own, or else 256 from the image's minimum to its maximum.")
        .changes_quantity()
        .check([](const checker& check, const box_options& options) {
          check_size(check, "size", options.size, entropy_kernel::most_taps);
        })
        .expands_to(expand_entropy);

}  // namespace
}  // namespace tilewave::detail
