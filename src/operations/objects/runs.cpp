#include "operations/objects/runs.hpp"

#include "core/scalar.hpp"
#include "engine/fold.hpp"
#include "engine/rearrange.hpp"
#include "formula/numbering.hpp"
#include "kernels/components.hpp"
#include "operations/arrays/scan.hpp"

namespace tilewave::detail {
namespace {

box with_planes(box words, i64 planes) {
  words.origin.push_back(0);
  words.extent.push_back(planes);
  return words;
}

/// Fills the words of `runs`, and returns whether all foreground has one value. That is only known without links.
bool pack(context& call, packed_runs& runs, const node& volumes, const foreground_test& test, bool marks_background) {
  const run_grid& grid = runs.grid;
  const shape domain{grid.words.volume, grid.words.z, grid.words.y, grid.words.x};
  demand upstream = volumes.survey_whole();
  upstream.effort.arithmetic += 0.5 * static_cast<double>(volumes.count());
  const spool room = make_spool(call, dtype::u32, with_planes(whole(domain), grid.planes()).extent, upstream);
  runs.words = room.contents;
  const auto pixels_of = [&](box words) {
    words.origin[3] *= word_bits;
    words.extent[3] *= word_bits;
    return clipped(words, volumes.lengths());
  };
  const auto read = [&](needs need, const box& words) {
    return grid.has_links ? read_around(need, volumes, pixels_of(words))
                          : surroundings{need.read(volumes, pixels_of(words))};
  };
  const auto survey = [&](const shape& extent, demand& need) {
    read(need, whole(extent));
    room.output->survey_output(with_planes(whole(extent), grid.planes()).extent, need);
    need.effort.arithmetic += 3.0 * grid.planes() * static_cast<double>(extent.count());
    need.access.prefers_tiles |= grid.has_links && grid.words.z > 1;
  };
  const auto add = [&](lane& on, const box& words, std::byte* seen) {
    const surroundings samples = read(on, words);
    const voxel extent = as_voxel(pixels_of(words).extent);
    const box target = with_planes(words, grid.planes());
    std::byte* const into = room.output->open(on, target);
    if (grid.has_links) {
      on.launch(pack_links_kernel{test, grid, samples, extent, reinterpret_cast<u32*>(into)});
    } else {
      on.launch(pack_bits_kernel{test, marks_background, samples.corner, extent.rows(), extent.x,
                                 reinterpret_cast<u32*>(into), reinterpret_cast<u64*>(seen)});
    }
    room.output->close(on, target, into);
  };
  const auto merge = [](std::byte* total, const std::byte* part) {
    for (int i = 0; i < 16; ++i) total[i] |= part[i];
  };
  const temporary seen = call.on_host(fold(call, {pass_name(volumes, runs.name), domain, 16, survey, add, merge}));
  return (reinterpret_cast<const u64*>(seen.bytes())[0] & reinterpret_cast<const u64*>(seen.bytes())[1]) == 0;
}

class paint_node final : public kernel_node<paint_runs_kernel> {
 public:
  paint_node(const packed_runs& runs, node_ptr values, u32 background)
      : kernel_node(values->type(), runs.lengths), runs_(runs), values_(std::move(values)), background_(background) {}

  void name_steps(step_names& names) const override { names.add(runs_.name); }

 private:
  [[nodiscard]] bool reaches_values(location worker) const {
    return values_->memory() != nullptr && is_within_reach(values_->memory()->where, worker);
  }

  /// A box takes the runs from its first word to its last, and cannot know how many the last one has.
  [[nodiscard]] i64 room_for(i64 words) const { return runs_.most_in(words + 2); }

  [[nodiscard]] paint_runs_kernel state_needs(needs need, const box& region) const override {
    const i64 skipped =
        need.is_survey() && region.extent[3] < lengths()[3] ? word_bits - 1 : region.origin[3] % word_bits;
    box words = region;
    words.origin[3] /= word_bits;
    words.extent[3] = std::min(divide_up(skipped + region.extent[3], word_bits), runs_.grid.words.x);
    // Only whole rows of words are read where they lie, and such a box may have them or not.
    if (need.is_survey() && skipped > 0 && words.extent[3] == runs_.grid.words.x) {
      static_cast<void>(need.scratch<u32>(words.count() * runs_.grid.planes()));
      static_cast<void>(need.scratch<i64>(words.count()));
    }
    return {.grid = runs_.grid,
            .words = read_as<u32>(need, *runs_.words, with_planes(words, runs_.grid.planes())),
            .firsts = read_as<i64>(need, *runs_.word_firsts, words),
            .rows = as_voxel(region.extent).rows(),
            .row_words = words.extent[3],
            .skipped = static_cast<int>(skipped),
            .length = region.extent[3],
            .width = static_cast<int>(size_of(type())),
            .values = reaches_values(need.worker()) ? values_->memory()->bytes()
                                                    : need.scratch(room_for(words.count()) * size_of(type())),
            .background = background_};
  }

  void run(lane& on, const box& /*region*/, const paint_runs_kernel& given, target_rows into) const override {
    paint_runs_kernel kernel = given;
    kernel.output = into.data;
    reaches_values(on.where()) ? on.launch(kernel)
                               : bring_and_paint(on, kernel, room_for(kernel.rows * kernel.row_words));
  }

  /// The runs between the rows of a tile come along, so it is halved until they fit.
  void bring_and_paint(lane& on, paint_runs_kernel kernel, i64 room) const {
    const i64 first = on.read<i64>(kernel.firsts);
    const i64 end = std::min(on.read<i64>(kernel.firsts + kernel.rows * kernel.row_words - 1) + word_bits, runs_.count);
    if (end - first <= room) {
      if (end > first) values_->compute(on, {{first}, {end - first}}, const_cast<std::byte*>(kernel.values));
      kernel.first_run = first;
      return on.launch(kernel);
    }
    paint_runs_kernel rest = kernel;
    kernel.rows /= 2;
    rest.rows -= kernel.rows;
    rest.words += kernel.rows * kernel.row_words * kernel.grid.planes();
    rest.firsts += kernel.rows * kernel.row_words;
    rest.output += kernel.rows * kernel.length * kernel.width;
    bring_and_paint(on, kernel, room);
    bring_and_paint(on, rest, room);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    const double share = static_cast<double>(extent.count()) / static_cast<double>(count());
    values_->survey({static_cast<i64>(share * static_cast<double>(runs_.count))}, need);
    need.effort.arithmetic += 0.2 * static_cast<double>(extent.count());
  }

  packed_runs runs_;
  node_ptr values_;
  u32 background_;
};

}  // namespace

foreground_test foreground_in(dtype type, const std::optional<scalar>& nodata) {
  return with_type(type, [&]<class T>(T) {
    foreground_test test{.width = sizeof(T)};
    if constexpr (is_real<T>) {
      test.magnitude = sign_bit<T> - 1;
      test.infinite = infinity_bits<T>;
    }
    if (const std::optional<scalar> marker = nodata ? as_element(*nodata, type) : std::nullopt)
      test.nodata = cast_to_bits(*marker, type);
    return test;
  });
}

node_ptr packed_runs::painted(const node_ptr& values, u32 background) const {
  return std::make_shared<paint_node>(*this, values, background);
}

packed_runs find_runs(context& call, const checker& check, const node_ptr& volumes, const foreground_test& test,
                      joined_by rule, bool is_full) {
  packed_runs runs{std::string(check.operation()), volumes->lengths(), {as_voxel(volumes->lengths()), is_full}};
  runs.grid.words.x = divide_up(runs.grid.words.x, word_bits);
  if (!pack(call, runs, *volumes, test, rule == joined_by::background) && rule == joined_by::equal_values) {
    runs.words = nullptr;
    runs.grid.has_links = true;
    pack(call, runs, *volumes, test, false);
  }
  call.depend_on_values();

  const i64 words = runs.grid.words.count();
  runs.word_list = reshaped(runs.words, {words, runs.grid.planes()});
  const node_ptr counts = each_voxel(
      {runs.name}, dtype::u8, runs.word_list,
      [&](needs need, const box& some) {
        return count_runs{runs.grid, read_as<u32>(need, *runs.word_list, with_planes(some, runs.grid.planes()))};
      },
      shape{words});
  runs.firsts = spooled(call, offsets_of(call, counts, dtype::i64));
  runs.word_firsts = reshaped(cropped(call, runs.firsts, {{0}, {words}}), erased(runs.words->lengths(), 4));
  runs.count = words;
  if (!call.is_dry()) store(call, *cropped(call, runs.firsts, {{words}, {1}}), view(&runs.count, {1}));
  return runs;
}

}  // namespace tilewave::detail
