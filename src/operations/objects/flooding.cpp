#include "operations/objects/flooding.hpp"

#include <cmath>

#include <tilewave/filter.hpp>

#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "graph/inner.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/objects/components.hpp"
#include "operations/objects/relax.hpp"
#include "operations/objects/tables.hpp"
#include "operations/point/missing_samples.hpp"
#include "operations/reduce/histogram.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

template <class K>
class flooder {
 public:
  flooder(context& call, const checker& check) : call_(call), check_(check), name_(check.operation()) {}

  /// The water rises, steps are counted on each level, each pixel finds the neighbour that it is flooded from, and the
  /// labels are handed on along those.
  [[nodiscard]] node_ptr basins(const node_ptr& relief, const node_ptr& seeds, const node_ptr& mask,
                                bool is_full) const {
    node_ptr sources;
    {
      const node_ptr is_seed = evaluated(call_, "p != 0", dtype::u8, {{"p", seeds}});
      const node_ptr ground = kept(levels_of(relief, mask, nullptr, false, 0));
      const node_ptr start = evaluated(call_, "where(seed != 0, p, never)", dtype_of<K>,
                                       {{"p", ground}, {"seed", seeds}, {"never", unreached<K>}});
      const node_ptr levels = relaxed(call_, name_, relax_rule::flood, is_full, start, ground);
      const node_ptr steps = relaxed(call_, name_, relax_rule::steps, is_full,
                                     each_voxel({name_, 2, true}, dtype::u64, levels,
                                                [&](needs need, const box& region) {
                                                  return first_steps<K>{read_around(need, *levels, region),
                                                                        read_as<u8>(need, *is_seed, region), is_full};
                                                }),
                                     levels);
      sources = spooled(call_, each_voxel({name_, 2, true}, dtype::u8, levels, [&](needs need, const box& region) {
                          return source_direction<K>{read_around(need, *levels, region),
                                                     read_around(need, *steps, region), is_full};
                        }));
    }
    const dtype wide = size_of(seeds->type()) >= 4 ? seeds->type() : dtype::i32;
    const node_ptr start = evaluated(call_, "where(source == outside, 0, p)", wide,
                                     {{"p", seeds}, {"source", sources}, {"outside", never_flooded}});
    return cast_samples(relaxed(call_, name_, relax_rule::inherit, is_full, start, sources), seeds->type());
  }

  /// Peaks are the pits of the relief once it is turned over. With a prominence, water first rises from that far above
  /// each pixel, and what is left of a pit is a peak.
  [[nodiscard]] node_ptr peaks(const node_ptr& relief, const node_ptr& floors, const peak_request& request) const {
    if (request.prominence) {
      // Far more than the relief's span would only round its peaks into one.
      const interval range = finite_range(call_, relief, std::nullopt);
      const double span = range ? range.high().as<double>() - range.low().as<double>() : 0;
      const node_ptr start = levels_of(relief, nullptr, floors, true, std::min(*request.prominence, 2 * span));
      const node_ptr ground = kept(levels_of(relief, nullptr, nullptr, true, 0));
      return pits_of(relaxed(call_, name_, relax_rule::flood, true, start, ground), start);
    }
    const node_ptr levels = for_rereading(call_, levels_of(relief, nullptr, floors, true, 0), 3);
    const window_options window{{request.window.begin(), request.window.end()}, filter_border::edge};
    return pits_of(levels, as_node(call_, minimum_filter(as_lazy(with_plain_axes(levels)), window)).samples);
  }

 private:
  /// Where the work that follows will be quickest.
  [[nodiscard]] node_ptr kept(const node_ptr& input) const {
    if (is_on_workers(call_, *input)) refuse_whole_on_workers(name_);
    demand upstream = input->survey_whole();
    upstream.effort.arithmetic += 10 * static_cast<double>(input->count());
    const spool room = make_spool(call_, input->type(), input->lengths(), upstream);
    store(call_, *input, *room.output);
    return room.contents;
  }

  [[nodiscard]] node_ptr levels_of(const node_ptr& relief, const node_ptr& mask, const node_ptr& floors,
                                   bool turns_over, double lowering) const {
    const auto finite = static_cast<real_of<K>>(std::min<double>(lowering, std::numeric_limits<real_of<K>>::max()));
    return each_voxel({name_}, dtype_of<K>, relief, [=](needs need, const box& region) {
      return level_of<K>{read_as<real_of<K>>(need, *relief, region), mask ? read_as<u8>(need, *mask, region) : nullptr,
                         floors ? read_as<double>(need, *floors, {{region.origin[0]}, {region.extent[0]}}) : nullptr,
                         turns_over, finite};
    });
  }

  /// One pixel of each pit that has its `wanted` level somewhere: the middle one of those.
  [[nodiscard]] node_ptr pits_of(const node_ptr& levels, const node_ptr& wanted) const {
    const node_ptr tops =
        spooled(call_, each_voxel({name_, 2, true}, dtype::u8, levels, [&](needs need, const box& region) {
                  return find_tops<K>{read_around(need, *levels, region), read_as<K>(need, *wanted, region)};
                }));
    const components flat =
        find_components(call_, check_, tops, {.magnitude = top::is_flat}, joined_by::foreground, true);
    if (flat.count == 0)
      return evaluated(call_, "where(p & bit, 255, 0)", dtype::u8, {{"p", tops}, {"bit", top::may_peak}});

    const node_ptr plateaus = flat.objects();
    const node_ptr shelves = each_voxel({name_, 1, true}, dtype::u32, plateaus, [&](needs need, const box& region) {
      return find_shelves<K>{read_around(need, *levels, region), read_around(need, *tops, region),
                             read_as<u32>(need, *plateaus, region)};
    });
    check_room(call_, check_, flat.count, sizeof(shape_tally));
    const temporary is_shelf = marked_labels(call_, check_, {shelves}, flat.count).marks;
    const node_ptr summits = evaluated(call_, "where(tops & bit, p, 0)", dtype::u32,
                                       {{"p", plateaus}, {"tops", tops}, {"bit", top::may_peak}});
    const location where = worker_for(call_, *summits);
    const temporary shapes = tallied_objects(call_, check_, summits, flat.count, where, {{}})[0];
    const temporary middles = tallied_objects(call_, check_, summits, flat.count, where,
                                              {{.kind = tally_kind::middles, .first_tallies = shapes}})[0];
    return each_voxel({name_}, dtype::u8, tops, [=](needs need, const box& region) {
      return pick_peaks{read_as<u8>(need, *tops, region), read_as<u32>(need, *plateaus, region),
                        need.object_table<u8>(is_shelf),  need.object_table<middle_tally>(middles),
                        as_voxel(region.origin),          as_voxel(tops->lengths())};
    });
  }

  context& call_;
  checker check_;
  std::string name_;
};

/// No water leaves an object of the mask, so a part is flooded together with the objects that reach into it.
node_ptr flooded_on_workers(context& call, const checker& check, const node_ptr& relief, const node_ptr& seeds,
                            const node_ptr& mask, bool is_full) {
  const components found = find_components(call, check, mask, foreground_in(mask->type()), joined_by::foreground, true);
  const temporary table = tallied_objects(call, check, found.objects(), found.count, location::host(), {{}})[0];
  const auto region_for = [&](const box& part) {
    box region = part;
    for (const shape_tally& object :
         std::span(reinterpret_cast<const shape_tally*>(table.bytes()), to_size(found.count))) {
      box bounds = bounds_of(object, mask->lengths());
      bounds.origin[0] = part.origin[0];
      bounds.extent[0] = part.extent[0];
      if (overlap(bounds, part).count() > 0) region = hull(region, bounds);
    }
    if (region.count() > std::max(27 * part.count(), 256 * mib)) refuse_whole_on_workers(check.operation());
    return region;
  };
  const auto trace = [&](lane& on, const box& part) {
    const box region = region_for(part);
    for (const node_ptr& input : {relief, seeds, mask}) input->fetch(on, region);
  };
  const auto make = [&](const box& part) {
    const box region = region_for(part);
    const auto own = [&](const node_ptr& input) { return cropped(call, input, region); };
    return cropped(call, flooded(call, check, own(relief), own(seeds), own(mask), is_full), seen_from(region, part));
  };
  return call.workers()->stage(call, {{std::string(check.operation()), mask->lengths(), trace}, seeds->type(), make});
}

}  // namespace

node_ptr flooded(context& call, const checker& check, const node_ptr& relief, const node_ptr& seeds,
                 const node_ptr& mask, bool is_full) {
  if (call.workers() != nullptr) {
    if (!mask) refuse_whole_on_workers(check.operation());
    return flooded_on_workers(call, check, relief, seeds, mask, is_full);
  }
  const node_ptr kept_seeds = for_rereading(call, seeds, 3);
  return relief->type() == dtype::f32 ? flooder<u32>(call, check).basins(relief, kept_seeds, mask, is_full)
                                      : flooder<u64>(call, check).basins(relief, kept_seeds, mask, is_full);
}

node_ptr peaks_of(context& call, const checker& check, node_ptr relief, const peak_request& request) {
  const i64 volumes = relief->lengths()[0];
  relief = for_rereading(call, relief, request.prominence ? 5 : 2);
  node_ptr floors = constant(dtype::f64, volumes, request.above.value_or(0));
  if (!request.above) {
    const reduction lowest{statistic::min, make_filter(relief->type(), skip::nan, {}), 0, "min"};
    call.depend_on_values();
    floors = spooled(
        call,
        cast_samples(reduced(call, reshaped(relief, {volumes, relief->count() / volumes}), 1, lowest), dtype::f64));
  }
  return relief->type() == dtype::f32 ? flooder<u32>(call, check).peaks(relief, floors, request)
                                      : flooder<u64>(call, check).peaks(relief, floors, request);
}

}  // namespace tilewave::detail
