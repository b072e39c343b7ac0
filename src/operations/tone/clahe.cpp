#include "kernels/clahe.hpp"

#include <tilewave/tone.hpp>

#include "core/alpha.hpp"
#include "engine/spool.hpp"
#include "graph/describe.hpp"
#include "operations/geometry/pad.hpp"
#include "operations/geometry/plane.hpp"
#include "operations/geometry/resample_node.hpp"
#include "operations/point/point_part.hpp"

namespace tilewave::detail {
namespace {

constexpr i64 most_tiles = 4096;

/// As in OpenCV, both sides grow if either is no multiple of its tiles.
plane_size tile_size(plane_size plane, const clahe_options& options) {
  const auto [across, down] = options.tiles;
  const i64 more = plane.width % across == 0 && plane.height % down == 0 ? 0 : 1;
  return {plane.width / across + more, plane.height / down + more};
}

/// The axes before y, the tiles down and across, and then the tables of a tile's samples.
class table_node final : public kernel_node<u32*> {
 public:
  table_node(const image_node& padded, const clahe_options& options)
      : kernel_node(padded.info.type, lengths_for(padded.info, options)),
        input_(padded.samples),
        samples_(length_of(padded.info, 's')),
        tile_{length_of(padded.info, 'x') / options.tiles[0], length_of(padded.info, 'y') / options.tiles[1]},
        how_{.type = type(),
             .limit = options.limit,
             .nodata = static_cast<u32>(nodata_bits(padded.info).value_or(~0U))} {
    make_only_whole_pixels();
  }

  void name_steps(step_names& names) const override {
    input_->name_steps(names);
    names.add("clahe");
  }

 private:
  static shape lengths_for(const image_info& image, const clahe_options& options) {
    shape lengths = shape_with_plane(image, options.tiles[0], options.tiles[1]);
    if (axis_of(image, 's') < 0) lengths.push_back(1);
    lengths[lengths.rank() - 1] *= levels_of(image.type);
    return lengths;
  }

  [[nodiscard]] int y_axis() const { return rank() - 3; }

  /// The input's pixels in some tiles, but only so many rows of them from `top`.
  [[nodiscard]] box pixels_of(const box& tiles, i64 top, i64 rows) const {
    box part = whole(input_->lengths());
    for (int axis = 0; axis <= y_axis() + 1; ++axis) {
      const i64 each = axis > y_axis() ? tile_.width : 1;
      part.origin[axis] = axis == y_axis() ? top : tiles.origin[axis] * each;
      part.extent[axis] = axis == y_axis() ? rows : tiles.extent[axis] * each;
    }
    return part;
  }

  /// A tile may be larger than the budget.
  [[nodiscard]] i64 rows_at_a_time(location worker, const shape& tiles) const {
    const i64 most =
        std::max<i64>((worker.is_gpu() ? 2 * mib : 128 * kib) / (tile_.width * samples_ * size_of(type())), 1);
    const bool is_in_place = input_->memory() != nullptr && is_within_reach(input_->memory()->where, worker) &&
                             is_plain(input_->memory()->elements);
    return is_in_place || most >= tile_.height ? tiles[y_axis()] * tile_.height : most;
  }

  [[nodiscard]] u32* state_needs(needs need, const box& tiles) const override { return need.zeros<u32>(tiles.count()); }

  void run(lane& on, const box& tiles, u32* const& counts, target_rows into) const override {
    const int y = y_axis();
    const i64 step = rows_at_a_time(on.where(), tiles.extent);
    const i64 end = (tiles.origin[y] + tiles.extent[y]) * tile_.height;
    for (i64 top = tiles.origin[y] * tile_.height; top < end; top += step) {
      const lane::scope buffers(on);
      const box part = pixels_of(tiles, top, std::min(step, end - top));
      const window found = input_->expose(on, part, input_->rank() - y - 1);
      const i64 first = top / tile_.height;
      const i64 row_bytes = 4 * product(tiles.extent, y + 1, rank());
      tile_counts_kernel kernel{{.type = type(),
                                 .samples = samples_,
                                 .from = found.data,
                                 .source = {part.origin[y + 1], top, part.extent[y + 1], part.extent[y]},
                                 .from_row = found.strides[y],
                                 .to = reinterpret_cast<std::byte*>(counts) + (first - tiles.origin[y]) * row_bytes,
                                 .target = {tiles.origin[y + 1], first, tiles.extent[y + 1],
                                            divide_up(top + part.extent[y], tile_.height) - first},
                                 .to_row = row_bytes,
                                 .to_plane = row_bytes * tiles.extent[y]},
                                tile_.width,
                                tile_.height};
      set_stack(kernel, tiles.extent, found.strides, y);
      on.launch(kernel);
    }
    tile_tables_kernel kernel = how_;
    kernel.counts = counts;
    kernel.tables = into.data;
    kernel.histograms = tiles.count() / levels_of(type());
    on.launch(kernel);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const chunk_effort before = need.effort;
    const i64 rows = rows_at_a_time(need.worker, extent);
    const shape part = pixels_of(whole(extent), 0, rows).extent;
    input_->survey_expose(part, input_->rank() - y_axis() - 1, need);
    need.effort.arithmetic += 0.6 * static_cast<double>(part.count());
    need.effort.repeat_since(before, static_cast<double>(extent[y_axis()] * tile_.height) / static_cast<double>(rows));
    need.effort.arithmetic += static_cast<double>(extent.count());
    need.effort.traffic += bytes_in(extent);
  }

  node_ptr input_;
  i64 samples_;
  plane_size tile_;
  tile_tables_kernel how_;
};

class equalise_node final : public resample_node {
 public:
  equalise_node(const image_node& input, node_ptr tables, const clahe_options& options, plane_size tile)
      : resample_node(input, input.info.type, length_of(input.info, 'x'), length_of(input.info, 'y'), "clahe"),
        tables_(std::move(tables)),
        across_{options.tiles[0], 1 / static_cast<float>(tile.width)},
        down_{options.tiles[1], 1 / static_cast<float>(tile.height)},
        puts_side_by_side_(type() == dtype::u16 && tile.width * tile.height >= 4 * levels_of(type())) {
    if (axis_of(input.info, 's') >= 0) make_only_whole_pixels();
  }

 private:
  [[nodiscard]] rectangle cells_of(bool is_survey, const rectangle& part) const {
    const auto cells = [&](const tile_axis& axis, i64 first, i64 count) {
      if (is_survey)
        return std::pair<i64, i64>(
            0, std::min(static_cast<i64>(static_cast<double>(count - 1) * axis.share + 2.01), axis.tiles + 1));
      return std::pair(axis.cell_of(first), axis.cell_of(first + count - 1) - axis.cell_of(first) + 1);
    };
    const auto [x, width] = cells(across_, part.x, part.width);
    const auto [y, height] = cells(down_, part.y, part.height);
    return {x, y, width, height};
  }

  [[nodiscard]] box tables_for(bool is_survey, const box& region) const {
    const rectangle cells = cells_of(is_survey, rectangle_of(region));
    const int y = tables_->rank() - 3;
    box part = whole(tables_->lengths());
    for (int axis = 0; axis <= y + 1; ++axis) {
      part.origin[axis] = axis < y ? region.origin[axis] : (axis == y ? cells.y : cells.x) - (is_survey ? 0 : 1);
      part.extent[axis] = axis < y ? region.extent[axis] : (axis == y ? cells.height : cells.width) + 1;
    }
    return clipped(part, tables_->lengths());
  }

  [[nodiscard]] resample_supplies state_needs(needs need, const box& region) const override {
    const rectangle part = rectangle_of(region);
    resample_supplies given = read(need, region, part);
    given.tables = need.read(*tables_, tables_for(need.is_survey(), region), 2);
    if (!need.worker().is_gpu()) {
      const bool has_room = type() == dtype::u16 && part.width * part.height >= 2 * levels_of(type());
      given.scratch = need.scratch(has_room ? 8 * levels_of(type()) : 0);
      return given;
    }
    const rectangle cells = cells_of(need.is_survey(), part);
    const i64 entries = region.count() / part.width / part.height * cells.width * cells.height * levels_of(type());
    // They repay the time and the room only if each is used twice or more, which also bounds them in a survey.
    const bool has_room = puts_side_by_side_ && (need.is_survey() || 2 * entries <= region.count());
    given.scratch = need.scratch(has_room ? 8 * std::min(entries, region.count() / 2) : 0);
    return given;
  }

  void run(lane& on, const box& region, const resample_supplies& given, target_rows into) const override {
    const rectangle part = rectangle_of(region);
    const int y = tables_->rank() - 3;
    resample_frame tables{.samples = tables_->lengths()[y + 2],
                          .from = given.tables.data,
                          .source = rectangle_of(tables_for(false, region)),
                          .from_row = given.tables.strides[y]};
    set_stack(tables, region.extent, given.tables.strides, y);
    on.launch(equalise_kernel{frame_for(region, into.data, part, given), across_, down_, tables,
                              reinterpret_cast<u64*>(given.scratch), cells_of(false, part)});
  }

  void advise_planner(const shape& extent, demand& need) const override {
    need.effort.arithmetic += 1.5 * static_cast<double>(extent.count());
  }

  node_ptr tables_;
  tile_axis across_;
  tile_axis down_;
  bool puts_side_by_side_;
};

image_info infer_clahe(const inference& in, const clahe_options& options) {
  const plane_size tile = tile_size(plane_of(in.check, in.image()), options);
  if (in.image().type != dtype::u8 && in.image().type != dtype::u16)
    in.check.refuse("it takes u8 and u16, and the input has {}. Put \"stretch --dtype u16\" first.",
                    to_string(in.image().type));
  if (i128{tile.width} * tile.height >> 31 != 0)
    in.check.refuse("a tile of {}x{} pixels is too large to count. Give more --tiles.", tile.width, tile.height);
  image_info result = with_new_values(in.image(), in.image().type);
  result.white = default_white(result.type);
  return result;
}

node_ptr lower_clahe(const lowering& in, const clahe_options& options) {
  if (in.samples()->count() == 0) return in.samples();
  const plane_size plane = plane_of(in.check, in.info());
  const plane_size tile = tile_size(plane, options);
  const plane_size all{tile.width * options.tiles[0], tile.height * options.tiles[1]};
  const image_node input{for_random_access(in.call, for_rereading(in.call, in.samples())), in.info()};
  image_node padded{
      with_margins(in.call, input, {0, 0, all.width - plane.width, all.height - plane.height}, pad_rule::mirror),
      in.info()};
  padded.info.shape = padded.samples->lengths();
  node_ptr tables = std::make_shared<table_node>(padded, options);
  // The tables of many small planes would take more room than the image. Each chunk then makes those that it needs.
  if (tables->count() <= std::max(input.samples->count(), 16 * mib)) tables = spooled(in.call, tables);
  return std::make_shared<equalise_node>(input, std::move(tables), options, tile);
}

const auto equalise = describe_part<clahe_options>("clahe").infer(infer_clahe).lower(lower_clahe);

const auto clahe_description =
    describe(clahe, step_family::tone, "Equalise the histogram around each pixel, with a limit on contrast")
        .details(
            "The result is OpenCV's, for u8 and u16, and fills the type's range. Each plane and sample is taken apart. "
            "Nodata is not counted, and alpha stays as it is.")
        .example("clahe --limit 3")
        .parameter(&clahe_options::tiles, {"tiles", "X,Y", "How many tiles lie across and down, each with a histogram"})
        .parameter(&clahe_options::limit, {"limit", "L", "The most that a slope may be, about; 0 is no limit"})
        .check([](const checker& check, const clahe_options& options) {
          if (std::ranges::min(options.tiles) < 1 || i128{options.tiles[0]} * options.tiles[1] > most_tiles)
            check.refuse("there must be from 1 to {} tiles in all, not {}. These are counts, and not a tile's size.",
                         most_tiles, fmt::join(options.tiles, ","));
          if (!(options.limit >= 0)) check.refuse("the limit must be 0 or more, not {}.", options.limit);
        })
        .expands_to([](const lazy& input, const clahe_options& options) {
          check_alpha_is_known(checker("clahe"), info_of(input));
          const lazy result = equalise(options, input);
          return info_of(input).alpha ? with_samples_of("clahe", input, result, info_of(result)) : result;
        });

}  // namespace
}  // namespace tilewave::detail
