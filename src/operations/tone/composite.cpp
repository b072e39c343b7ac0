#include <charconv>

#include <tilewave/pipeline.hpp>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/text.hpp"
#include "graph/describe.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/point/point_part.hpp"
#include "operations/reduce/percentile.hpp"

namespace tilewave::detail {
namespace {

using rgb = std::array<u8, 3>;

constexpr i64 most_channels = 64;
constexpr rgb white{255, 255, 255};

/// The first seven are ImageJ's for channels that have none.
constexpr auto named_colours = std::to_array<std::pair<std::string_view, rgb>>({{"red", {255, 0, 0}},
                                                                                {"green", {0, 255, 0}},
                                                                                {"blue", {0, 0, 255}},
                                                                                {"gray", white},
                                                                                {"cyan", {0, 255, 255}},
                                                                                {"magenta", {255, 0, 255}},
                                                                                {"yellow", {255, 255, 0}},
                                                                                {"orange", {255, 128, 0}},
                                                                                {"grey", white},
                                                                                {"white", white},
                                                                                {"black", {0, 0, 0}}});

rgb colour_named(const checker& check, std::string_view given) {
  const std::string name = lower_case(trimmed(given));
  const auto* const found = std::ranges::find(named_colours, name, [](const auto& each) { return each.first; });
  if (found != named_colours.end()) return found->second;
  const std::string_view digits = std::string_view(name).substr(name.starts_with('#') ? 1 : 0);
  u32 bits = 0;
  if (digits.size() != 6 ||
      std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16).ptr != digits.data() + digits.size())
    check.refuse(
        "\"{}\" is not a colour. Use red, green, blue, cyan, magenta, yellow, orange, gray or black, or RRGGBB in "
        "hexadecimal.",
        given);
  return {static_cast<u8>(bits >> 16), static_cast<u8>(bits >> 8), static_cast<u8>(bits)};
}

std::vector<rgb> own_colours(const image_info& image, char axis, i64 count) {
  std::vector<rgb> colours;
  for (const channel& each : image.metadata.channels) colours.push_back(each.colour);
  if (std::ssize(colours) == count && std::ranges::count(colours, white) < count) return colours;
  if (const std::vector<display>& shown = image.metadata.displays; count == 1) {
    if (shown.size() != 1 || shown[0].is_palette || shown[0].colours.empty()) return {white};
    const auto [red, green, blue] = shown[0].colours.back();
    const rgb brightest{static_cast<u8>(red >> 8), static_cast<u8>(green >> 8), static_cast<u8>(blue >> 8)};
    return {brightest == rgb{} ? white : brightest};
  }
  colours.assign(static_cast<std::size_t>(count), {});
  const std::optional<std::array<i64, 3>> places = axis == 's' ? colour_positions(image) : std::nullopt;
  for (std::size_t i = 0; i < (places ? places->size() : colours.size()); ++i)
    colours.at(places ? static_cast<std::size_t>(places->at(i)) : i) = named_colours.at(i % 7).second;
  return colours;
}

std::vector<rgb> colours_for(const checker& check, const image_info& image, char axis,
                             const composite_options& options) {
  const i64 count = length_of(image, axis) - (axis == 's' && image.alpha ? 1 : 0);
  if (count < 1 || count > most_channels)
    check.refuse("the input has {} channels, and it takes from 1 to {}. Pick some first.", count, most_channels);
  if (options.colors.empty()) return own_colours(image, axis, count);
  if (std::ssize(options.colors) != count)
    check.refuse(
        "it is given {} colours, and the input has {} channels. Give one for each, and black to leave one out.",
        options.colors.size(), count);
  std::vector<rgb> colours;
  for (const std::string& name : options.colors) colours.push_back(colour_named(check, name));
  return colours;
}

lazy expand_composite(const lazy& input, const composite_options& options) {
  const checker check("composite");
  const image_info& image = info_of(input);
  check_alpha_is_known(check, image);
  const char axis = length_of(image, 'c') > 1 ? 'c' : 's';
  if (axis == 'c' && length_of(image, 's') > 1)
    check.refuse("the input has channels along c and along s. Pick one along either first.");
  const std::vector<rgb> colours = colours_for(check, image, axis, options);

  const auto channel_at = [&](i64 number) {
    lazy one = input;
    for (const char each : {'c', 's'}) {
      if (axis_of(image, each) >= 0) one = pick(one, each, {each == axis ? number : 0});
    }
    return one;
  };
  std::vector<named_input> channels;
  std::vector<std::string> sums{"0", "0", "0"};
  for (const rgb& colour : colours) {
    const i64 number = std::ssize(channels);
    lazy one = channel_at(number);
    const bool is_shown = colour != rgb{};
    if (is_shown) one = fill_nodata(stretch(one, {.percentiles = options.percentiles, .dtype = dtype::f32}), {0});
    channels.push_back({fmt::format("c{}", number), one});
    for (std::size_t i = 0; i < 3; ++i) {
      if (colour.at(i) > 0) sums.at(i) += fmt::format(" + {} * c{}", colour.at(i), number);
    }
  }
  if (image.alpha) {
    const lazy opacity = channel_at(std::ssize(colours));
    channels.push_back({"opacity", relabelled(opacity, without_nodata(with_other_values(info_of(opacity))))});
    sums.push_back(fmt::format("opacity * {:e}", 255 / image.white.as<double>()));
  }
  const lazy mixed = lazy_calc(fmt::to_string(fmt::join(sums, ", ")), channels, {.dtype = dtype::u8});
  return relabelled(mixed, as_colours(as_mixture_along(info_of(mixed), 'c'), image.alpha));
}

const auto composite_description =
    describe(composite, step_family::tone, "Show channels together, each stretched and in its colour")
        .details(
            "The result is RGB u8, with the input's alpha. The channels are those along c, or else the bands along s. "
            "Each is measured over all its planes, and adds nothing where it is missing. Without colours of its own, "
            "an image gets red, green, "
            "blue, gray, cyan, magenta and yellow.")
        .example("composite --percentiles 0.5,99.9")
        .parameter(
            {.name = "colors",
             .placeholder = "NAME,...",
             .help = "One for each channel, such as magenta or 00a0ff, if not the image's own",
             .is_leading = true,
             .kind = parameter_kind::name,
             .takes_names = true},
            [](const composite_options& options) {
              return options.colors.empty() ? argument_value()
                                            : argument_value(fmt::to_string(fmt::join(options.colors, ",")));
            },
            [](composite_options& options, const argument_value& given) {
              for (const std::string_view name : split(std::get<std::string>(given), ','))
                options.colors.emplace_back(name);
            })
        .parameter(&composite_options::percentiles,
                   {"percentiles", "LO,HI", "Of each channel's black and full colour, if not its minimum and maximum"})
        .changes_quantity()
        .masks(mask_rule::moves)
        .check([](const checker& check, const composite_options& options) {
          for (const std::string& name : options.colors) colour_named(check, name);
          check_percentile_range(check, options.percentiles);
        })
        .expands_to(expand_composite);

}  // namespace
}  // namespace tilewave::detail
