#include <tilewave/light.hpp>

#include <cmath>

#include "core/alpha.hpp"
#include "core/meaning.hpp"
#include "core/missing.hpp"
#include "graph/describe.hpp"
#include "io/table/spot_table.hpp"
#include "operations/tone/light_tables.hpp"

namespace tilewave {
namespace {

using namespace detail;

constexpr std::size_t max_spots = std::size_t{1} << 20;

void check_light_options(const checker& check, const light_options& options) {
  if (!std::isfinite(options.ambient)) check.refuse("the ambient light must be a finite number.");
  if (options.spots.size() > max_spots)
    check.refuse("there are {} spots, and the limit is {}.", options.spots.size(), max_spots);
  for (std::size_t number = 1; const spot& each : options.spots) {
    if (!std::isfinite(each.x) || !std::isfinite(each.y) || !std::isfinite(each.radius) ||
        !std::isfinite(each.brightness)) {
      check.refuse("spot {} has a value that is not finite.", number);
    }
    if (each.radius <= 0) check.refuse("the radius of spot {} must be more than zero, not {}.", number, each.radius);
    ++number;
  }
}

argument_value get_spots(const light_options& options) {
  std::vector<scalar> rows;
  for (const spot& each : options.spots) rows.insert(rows.end(), {each.x, each.y, each.radius, each.brightness});
  return rows;
}

void add_spots(light_options& options, const argument_value& given) {
  if (const auto* file = std::get_if<operand>(&given)) {
    std::ranges::copy(read_spots(std::get<std::filesystem::path>(file->value())), std::back_inserter(options.spots));
    return;
  }
  const std::vector<scalar>& rows = numbers_in(given);
  for (auto row = rows.begin(); row != rows.end(); row += 4)
    options.spots.push_back({row[0].as<double>(), row[1].as<double>(), row[2].as<double>(), row[3].as<double>()});
}

image_info infer_light(const inference& in, const light_options&) {
  const i64 side = std::max(length_of(in.image(), 'x'), length_of(in.image(), 'y'));
  if (side > max_side) in.check.refuse("a side of {} pixels is past the limit of {}.", side, max_side);
  check_alpha_is_known(in.check, in.image());
  return with_nan_for_missing(with_other_values(in.image()));
}

node_ptr lower_light(const lowering& in, const light_options& options) {
  const i64 width = length_of(in.info(), 'x');
  const i64 height = length_of(in.info(), 'y');
  const precision held = fits_single_precision(options, width, height) ? precision_for(in.info().type) : precision::f64;
  const point_step step{.name = "light",
                        .op = point_op::light,
                        .held = held,
                        .value = in.info().white,
                        .lights = place_spots(in.call, options, width, height, held)};
  return point_node(in.image(), step, in.result());
}

const auto light_description =
    describe(light, step_family::tone, "Shine round spots of light on the image")
        .details(
            "The result is `min(white, p * (ambient + the sum of the spots))`. At distance d, a spot gives "
            "`brightness * clamp(5 - 5 * d / radius, 0, 1)`. There may be up to 2^20 spots.")
        .example("light --ambient 0.3 --spot 0.5,0.5,0.3,0.8")
        .parameter(&light_options::ambient, {"ambient", "A", "The light everywhere"})
        .parameter({.name = "spots",
                    .placeholder = "X,Y,RADIUS,BRIGHTNESS",
                    .help = "The spots, each a row of x, y, radius and brightness",
                    .fewest = 4,
                    .most = 4,
                    .row_name = "spot",
                    .kind = parameter_kind::rows},
                   get_spots, add_spots)
        .parameter(&light_options::units, {.name = "units",
                                           .help = "Whether positions and radii are fractions of the sides or pixels",
                                           .words = {"fraction", "pixels"}})
        .check(check_light_options)
        .infer(infer_light)
        .pointwise()
        .masks(mask_rule::stays)
        .lower(lower_light);

}  // namespace

std::vector<spot> read_spots(const std::filesystem::path& path) {
  std::vector<spot> spots;
  for (const auto& [x, y, radius, brightness] : read_spot_table(path)) spots.push_back({x, y, radius, brightness});
  return spots;
}

}  // namespace tilewave
