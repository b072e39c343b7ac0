// One pass for each axis changes a spool of squared distances in place, in chunks of whole lines.

#include "operations/objects/distances.hpp"

#include <bit>
#include <cmath>

#include "engine/across.hpp"
#include "kernels/distance.hpp"
#include "operations/objects/runs.hpp"

namespace tilewave::detail {
namespace {

/// Squared distances as integers. Their lowest `spare_bits` carry an object's number, which settles ties.
class metric {
 public:
  metric(const checker& check, const shape& volumes, const pixel_size& pixel, double limit, int spare_bits)
      : volumes_(volumes), pixel_(pixel), finest_(pixel.finest(volumes)), spare_bits_(spare_bits) {
    std::array steps = pixel.steps;
    for (i64 y = 0; pixel.degrees && y < volumes[2]; ++y) steps[2] = std::max(steps[2], pixel.step_in_row(y));
    double diagonal = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      squares_.at(axis) = length_of(axis) > 1 ? std::pow(steps.at(axis) / finest_, 2) : 1;
      diagonal += squares_.at(axis) * std::pow(static_cast<double>(length_of(axis) - 1), 2);
    }
    const double furthest = std::min(diagonal, std::pow(limit / finest_, 2));
    const auto is_whole = [&](double square) {
      return std::abs(std::ldexp(square, fraction_bits_) - std::round(std::ldexp(square, fraction_bits_))) <
             1e-12 * std::ldexp(square, fraction_bits_);
    };
    const int room = std::min(58 - spare_bits - std::ilogb(furthest + 1), 40);
    while (fraction_bits_ < room && (pixel.degrees || !std::ranges::all_of(squares_, is_whole))) ++fraction_bits_;
    const bool is_exact = !pixel.degrees && std::ranges::all_of(squares_, is_whole);
    if (room < (is_exact ? 0 : 20))
      check.refuse("distances of {:.3g} pixels are too long to be exact{}. Take a part of the image.",
                   std::sqrt(furthest), is_exact ? "" : " with these spacings");
    // Each weight may have been rounded up by a half.
    const auto most =
        static_cast<u64>(std::ldexp(furthest, fraction_bits_) * (1 + 4e-12) + (is_exact ? 0 : furthest / 2 + 1));
    limit_ = ((most + 1) << spare_bits) - 1;
  }

  [[nodiscard]] dtype type() const { return limit_ >> (spare_bits_ > 0 ? 30 : 31) == 0 ? dtype::u32 : dtype::u64; }

  /// The length whose square is 1.
  [[nodiscard]] double unit() const { return finest_ / std::sqrt(std::ldexp(1, fraction_bits_)); }

  /// For z, y or x.
  [[nodiscard]] distance_scale along(std::size_t axis) const {
    const u64 weight = weight_of(squares_.at(axis));
    auto reach = static_cast<u64>(std::sqrt(static_cast<double>(limit_) / static_cast<double>(weight))) + 1;
    while (reach * reach > limit_ / weight) --reach;
    return {static_cast<int>(size_of(type())), weight, limit_, static_cast<i64>(reach)};
  }

  [[nodiscard]] std::optional<temporary> row_weights(context& call) const {
    if (!pixel_.degrees) return std::nullopt;
    temporary weights = call.allocate_zeros(8 * volumes_[2], location::host());
    for (i64 y = 0; y < volumes_[2]; ++y)
      reinterpret_cast<u64*>(weights.bytes())[y] = weight_of(std::pow(pixel_.step_in_row(y) / finest_, 2));
    return weights;
  }

 private:
  [[nodiscard]] i64 length_of(std::size_t axis) const { return volumes_[static_cast<int>(axis) + 1]; }

  [[nodiscard]] u64 weight_of(double square) const {
    const auto beyond = static_cast<double>((limit_ >> spare_bits_) + 1) * (1 + 1e-15);
    return static_cast<u64>(std::clamp(std::round(std::ldexp(square, fraction_bits_)), 1.0, beyond)) << spare_bits_;
  }

  shape volumes_;
  const pixel_size& pixel_;
  double finest_;
  int spare_bits_;
  std::array<double, 3> squares_{};
  int fraction_bits_ = 0;
  u64 limit_ = 0;
};

/// Runs a pass whose chunks have all of `axis`.
void run_on_lines(context& call, job work, int axis) {
  const i64 length = std::exchange(work.domain[axis], 1);
  call.run({.name = work.name,
            .domain = work.domain,
            .survey =
                [&](shape extent, demand& need) {
                  extent[axis] = length;
                  work.survey(extent, need);
                },
            .work =
                [&](lane& on, box region) {
                  region.extent[axis] = length;
                  work.work(on, region);
                }});
}

/// With `seeks_objects` the input is objects, and the features are those and not the background.
void along_rows(context& call, const std::string& name, const node& input, const foreground_test& test,
                bool seeks_objects, const metric& lengths, i64 first_y, const sink& output) {
  const std::optional<temporary> weights = lengths.row_weights(call);
  const auto supply = [&](needs need, const box& region) {
    const voxel extent = as_voxel(region.extent);
    const i64 words = extent.rows() * divide_up(extent.x, word_bits);
    const pack_bits_kernel packer{test,          !seeks_objects, need.read(input, region),
                                  extent.rows(), extent.x,       need.scratch<u32>(words)};
    return std::pair(
        packer, row_distance_kernel{.scale = lengths.along(2),
                                    .words = packer.words,
                                    .rows = extent.rows(),
                                    .length = extent.x,
                                    .addends = seeks_objects ? reinterpret_cast<const u32*>(packer.samples) : nullptr,
                                    .weights = weights ? need.object_table<u64>(*weights) : nullptr,
                                    .height = extent.y,
                                    .first_y = first_y + region.origin[2],
                                    .nearest = need.scratch<i32>(need.worker().is_gpu() ? 2 * words : 0)});
  };
  const auto survey = [&](const shape& extent, demand& need) {
    supply(need, whole(extent));
    output.survey_output(extent, need);
    need.effort.arithmetic += 0.5 * static_cast<double>(extent.count());
  };
  const auto work = [&](lane& on, const box& region) {
    auto [packer, kernel] = supply(on, region);
    kernel.output = output.open(on, region);
    on.launch(packer);
    on.launch(kernel);
    output.close(on, region, kernel.output);
  };
  run_on_lines(call, {.name = pass_name(input, name), .domain = input.lengths(), .survey = survey, .work = work}, 3);
}

void along_lines(context& call, const std::string& name, int axis, const distance_scale& scale, const spool& room) {
  const node& squares = *room.contents;
  const auto supply = [&](needs need, const box& region) {
    return line_distance_kernel{scale,
                                need.read(squares, region),
                                product(region.extent, 0, axis),
                                region.extent[axis],
                                product(region.extent, axis + 1, 4),
                                need.scratch<u8>(need.worker().is_gpu() ? region.count() / region.extent[axis] : 0),
                                need.scratch(squares.bytes_in(region.extent))};
  };
  const auto survey = [&](const shape& extent, demand& need) {
    supply(need, whole(extent));
    room.output->survey_output(extent, need);
    need.effort.arithmetic += 2 * static_cast<double>(extent.count());
    // A chunk reads a short stretch of every row, and a GPU needs many lines at once.
    need.access.least_chunk = (need.data.has_files ? 8 * kib : need.worker.is_gpu() ? 4 * kib : 512) * extent[axis];
    need.access.joins_chunks = need.worker.is_gpu() && !need.data.is_out_of_reach;
  };
  const auto work = [&](lane& on, const box& region) {
    const line_distance_kernel kernel = supply(on, region);
    on.launch(kernel);
    room.output->close(on, region, kernel.output);
  };
  run_on_lines(call, {.name = name, .domain = squares.lengths(), .survey = survey, .work = work}, axis);
}

spool room_for_squares(context& call, const node& input, const metric& lengths) {
  demand upstream = input.survey_whole();
  upstream.effort.arithmetic += 3 * static_cast<double>(input.count());
  return make_spool(call, lengths.type(), input.lengths(), upstream);
}

node_ptr squared_distances(context& call, const checker& check, const node_ptr& input, const foreground_test& test,
                           bool seeks_objects, const metric& lengths) {
  const std::string name(check.operation());
  spool room;
  const auto in_rows = [&](const node_ptr& rows, const box& part) {
    room = room_for_squares(call, *rows, lengths);
    along_rows(call, name, *rows, test, seeks_objects, lengths, part.origin[2], *room.output);
    return room.contents;
  };
  const bool is_staged = is_on_workers(call, *input);
  node_ptr squares = is_staged ? staged_in_lines(call, name, input, 3, lengths.type(), true, in_rows)
                               : in_rows(input, whole(input->lengths()));
  for (const int axis : {2, 1}) {
    const distance_scale scale = lengths.along(static_cast<std::size_t>(axis - 1));
    if (input->lengths()[axis] <= 1 || scale.reach == 0) continue;
    if (!is_staged) {
      along_lines(call, name, axis, scale, room);
      continue;
    }
    squares = staged_in_lines(call, name, squares, axis, lengths.type(), true, [&](const node_ptr& lines, const box&) {
      room = room_for_squares(call, *lines, lengths);
      store(call, *lines, *room.output);
      along_lines(call, name, axis, scale, room);
      return room.contents;
    });
  }
  return squares;
}

}  // namespace

node_ptr distances(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                   const pixel_size& pixel) {
  const metric lengths(check, volumes->lengths(), pixel, infinity<double>(), 0);
  const node_ptr squares = squared_distances(call, check, volumes, test, false, lengths);
  const auto roots = [&]<class D>(D) {
    return each_voxel({std::string(check.operation()), 0.5}, dtype::f32, squares,
                      [squares, unit = lengths.unit()](needs need, const box& region) {
                        return root_of_square<D>{read_as<D>(need, *squares, region), unit};
                      });
  };
  return lengths.type() == dtype::u32 ? roots(u32{}) : roots(u64{});
}

node_ptr nearest_objects(context& call, const checker& check, const labelled_objects& found, const pixel_size& pixel,
                         double limit) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<u64>(found.count)));
  const metric lengths(check, found.objects->lengths(), pixel, limit, bits);
  const node_ptr squares = squared_distances(call, check, found.objects, foreground_in(dtype::u32), true, lengths);
  // The lowest bits of a distance that is out of reach are zeros.
  return evaluated(call, "p & bits", dtype::u32, {{"p", squares}, {"bits", (i64{1} << bits) - 1}});
}

}  // namespace tilewave::detail
