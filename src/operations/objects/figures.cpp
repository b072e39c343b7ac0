#include "operations/objects/figures.hpp"

#include <cmath>

#include "core/missing.hpp"
#include "core/scalar.hpp"
#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arrays/permute.hpp"
#include "operations/arrays/scan.hpp"
#include "operations/arrays/select.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/ordering/sorting.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {

namespace {

using figure = value_figure::kind;

/// Its first column, which has the shape of a list of figures.
node_ptr list_of(const temporary& table) {
  return flattened(memory_node(stored{table.elements.sliced(1, 0, 1), table.where}));
}

}  // namespace

object_figures::object_figures(context& call, const checker& check, labelled_objects found,
                               std::vector<image_node> channels, pixel_size pixel)
    : call_(call),
      check_(check),
      found_(std::move(found)),
      pixel_(std::move(pixel)),
      where_(call.workers() != nullptr ? location::host() : worker_for(call, *found_.objects)) {
  for (image_node& channel : channels) channels_.push_back(to_tally(std::move(channel)));
}

object_figures::tallied_values object_figures::to_tally(image_node image) {
  const dtype type = tally_objects_kernel::tallied_type(image.info.type);
  tally_order order{tally_kind::values, cast_samples(image.samples, type),
                    make_filter(type, skip::nan, marker_of(image.info))};
  return {std::move(image), std::move(order)};
}

std::vector<temporary> object_figures::tally(const std::vector<tally_order>& orders) {
  return tallied_objects(call_, check_, found_.objects, found_.count, where_, orders);
}

object_figures::tallied_values object_figures::tallied(const node_ptr& values) {
  tallied_values made = to_tally(with_plain_axes(values));
  made.table = tally({made.order})[0];
  return made;
}

const temporary& object_figures::shapes() {
  if (shapes_) return *shapes_;
  std::vector<tally_order> orders(1);
  for (const tallied_values& channel : channels_) orders.push_back(channel.order);
  const std::vector<temporary> tables = tally(orders);
  for (auto table = tables.begin(); tallied_values& channel : channels_) channel.table = *++table;
  return shapes_.emplace(tables[0]);
}

node_ptr object_figures::of_shape(shape_figure::kind what, int axis) {
  return each_voxel({std::string(check_.operation())}, what == shape_figure::kind::centroid ? dtype::f64 : dtype::i64,
                    list_of(shapes()), [table = shapes(), what, axis](needs need, const box& some) {
                      return shape_figure{rows_of<shape_tally>(need, table, some), what, axis};
                    });
}

node_ptr object_figures::size() {
  const shape& lengths = found_.objects->lengths();
  if (!pixel_.degrees)
    return evaluated(call_, "p * each", dtype::f64,
                     {{"p", of_shape(shape_figure::kind::pixels)}, {"each", pixel_.measure}});
  const array areas(dtype::f64, {1, 1, lengths[2], 1});
  for (i64 y = 0; y < lengths[2]; ++y) static_cast<double*>(areas.data())[y] = pixel_.area_in_row(y) * pixel_.measure;
  tallied_values values = tallied(broadcast(call_, memory_node(stored::find(areas), areas.owner()), lengths));
  return sum_or_mean(values, figure::sum);
}

node_ptr object_figures::perimeter() {
  if (perimeter_) return perimeter_;
  tallied_values values =
      tallied(each_voxel({"perimeter", 2}, dtype::f64, found_.objects, [&](needs need, const box& region) {
        return outline_length{read_around(need, *found_.objects, region, 2, false)};
      }));
  return perimeter_ = evaluated(call_, "p * step", dtype::f64,
                                {{"p", sum_or_mean(values, figure::sum)}, {"step", pixel_.steps[2]}});
}

node_ptr object_figures::principal(bool is_greatest) {
  const std::size_t first = found_.objects->lengths()[1] > 1 ? 0 : 1;
  for (std::size_t a = first; a < 3 && !covariances_[2][2]; ++a) {
    for (std::size_t b = a; b < 3; ++b) {
      const std::string product = fmt::format("{} * {}", "zyx"[a], "zyx"[b]);
      const temporary products = tallied(evaluated(call_, product, dtype::i64, {{"p", found_.objects}})).table.value();
      const node_ptr list =
          each_voxel({"covariance"}, dtype::f64, list_of(shapes()), [&, table = shapes()](needs need, const box& some) {
            return shape_figure{rows_of<shape_tally>(need, table, some), shape_figure::kind::covariance,
                                static_cast<int>(a), static_cast<int>(b),
                                rows_of<value_tally<false>>(need, products, some)};
          });
      covariances_.at(a).at(b) = spooled(call_, list);
    }
  }
  return each_voxel({"axes", 100}, dtype::f64, covariances_[2][2],
                    [=, all = covariances_, steps = pixel_.steps](needs need, const box& some) {
                      principal_variance formula{
                          {}, {steps[0], steps[1], steps[2]}, static_cast<int>(first), is_greatest};
                      for (std::size_t a = first; a < 3; ++a) {
                        for (std::size_t b = a; b < 3; ++b)
                          formula.covariances[a][b] = read_as<double>(need, *all.at(a).at(b), some);
                      }
                      return formula;
                    });
}

node_ptr object_figures::listed(const tallied_values& values, figure what, const std::optional<temporary>& spreads,
                                const std::optional<temporary>& means) const {
  const dtype own = values.order.values->type();
  const dtype wide = is_float(own) ? dtype::f64 : is_signed_integer(own) ? dtype::i64 : dtype::u64;
  const dtype type = what == figure::valid || what == figure::is_inexact ? dtype::i64
                     : what == figure::mean || what == figure::stddev    ? dtype::f64
                                                                         : wide;
  const u64 missing = cast_to_bits(is_float(own) ? std::nan("") : marker_of(values.image.info).value_or(0), wide);
  return each_voxel({std::string(check_.operation()), 10}, type, list_of(values.table.value()),
                    [=, table = values.table.value()](needs need, const box& some) {
                      return value_figure{own,
                                          rows_of<std::byte>(need, table, some),
                                          what,
                                          missing,
                                          spreads ? rows_of<spread_tally>(need, *spreads, some) : nullptr,
                                          means ? rows_of<double>(need, *means, some) : nullptr};
                    });
}

/// Sums of floats that two doubles cannot hold are taken from the sorted values instead, which gives the same bits.
node_ptr object_figures::sum_or_mean(tallied_values& values, figure what) {
  const dtype type = values.order.values->type();
  const bool may_fail = is_float(type) || (what == figure::sum &&
                                           highest_of(values.image.info.type) * found_.objects->count() >> 62 != 0);
  if (!may_fail) return listed(values, what);
  if (!values.is_exact)
    values.is_exact =
        reduced_whole(call_, listed(values, figure::is_inexact), {.name = "sum"}).first == 0 || call_.is_dry();
  if (*values.is_exact) return listed(values, what);
  if (!is_float(type))
    check_.refuse<overflow_error>(
        "the sum of an object does not fit 64 bits. Cast the intensity to f64, or leave the column out.");
  if (are_on_workers(values)) {
    return of_whole_objects(values, [what](object_figures& some) {
      some.shapes();
      return some.sum_or_mean(some.channels_[0], what);
    });
  }
  sort_by_object(values);
  return reduced_segments(call_, values.by_object, segments_of(check_, values.starts, values.by_object->count(), false),
                          {.what = what == figure::sum ? statistic::sum : statistic::mean, .name = "measure"});
}

node_ptr object_figures::of_values(figure what, std::size_t channel) {
  shapes();
  tallied_values& values = channels_.at(channel);
  const dtype type = values.image.info.type;
  if (what == figure::sum) return cast_samples(sum_or_mean(values, what), result_type(statistic::sum, type));
  if (what == figure::mean) return sum_or_mean(values, what);
  if (what == figure::min || what == figure::max) return cast_samples(listed(values, what), type);
  if (what == figure::valid || has_exact_moments(type)) return listed(values, what);
  tally_order order = values.order;
  order.kind = tally_kind::spreads;
  order.first_tallies = values.table;
  order.means = whole_list(call_, check_, sum_or_mean(values, figure::mean), where_);
  return listed(values, what, tally({order})[0], order.means);
}

bool object_figures::are_on_workers(const tallied_values& values) const {
  return is_on_workers(call_, *found_.objects) || is_on_workers(call_, *values.image.samples);
}

node_ptr object_figures::of_whole_objects(const tallied_values& values,
                                          const std::function<node_ptr(object_figures&)>& figure_of) {
  const auto* const tallies = reinterpret_cast<const shape_tally*>(shapes().bytes());
  const message volumes = message_of(call_, *found_.volumes);
  const auto region_of = [&](const box& some) {
    const i64 last = some.origin[0] + some.count() - 1;
    shape_tally all{};
    for (i64 object = some.origin[0]; object <= last; ++object) tallies[object].add_to(all);
    box region = bounds_of(all, found_.objects->lengths());
    region.origin[0] = volumes[to_size(some.origin[0])];
    region.extent[0] = volumes[to_size(last)] + 1 - region.origin[0];
    return region;
  };
  const auto trace = [&](lane& on, const box& some) {
    found_.objects->fetch(on, region_of(some));
    values.image.samples->fetch(on, region_of(some));
  };
  const auto fill = [&](const box& some, std::byte* state) {
    const box region = region_of(some);
    const node_ptr own =
        evaluated(call_, "where(p > before and p <= before + count, p - before, 0)", dtype::u32,
                  {{"p", cropped(call_, found_.objects, region)}, {"before", some.origin[0]}, {"count", some.count()}});
    object_figures figures(call_, check_, {own, some.count()},
                           {{cropped(call_, values.image.samples, region), values.image.info}}, pixel_);
    std::ranges::copy(message_of(call_, *figure_of(figures)), reinterpret_cast<i64*>(state) + some.origin[0]);
  };
  const auto merge = [&](std::byte* total, const std::byte* part) {
    for (i64 i = 0; i < 8 * found_.count; ++i) total[i] |= part[i];
  };
  const temporary list =
      fold_across(call_, {std::string(check_.operation()), {found_.count}, trace}, 8 * found_.count, fill, merge);
  return memory_node({const_view(list.bytes(), dtype::f64, {found_.count}), list.where}, list.owner);
}

void object_figures::sort_by_object(tallied_values& values) {
  if (values.by_object) return;
  const node_ptr& all = values.order.values;
  const std::optional<scalar> marker = marker_of(values.image.info);
  const node_ptr objects = for_reading_in_order(
      call_,
      evaluated(call_,
                marker && !is_nan(marker->as<double>()) ? "where(v == v and v != marker, p, 0)" : "where(v == v, p, 0)",
                dtype::u32, {{"p", found_.objects}, {"v", all}, {"marker", marker.value_or(0)}}));
  const node_ptr keys = selected(call_, objects, nullptr, {.ne = 0});
  const node_ptr carried = selected(call_, size_of(all->type()) < 4 ? cast_samples(all, dtype::i32) : all, objects, {});
  values.starts = spooled(call_, offsets_of(call_, listed(values, figure::valid), dtype::i64));
  values.by_object = sorted(call_,
                            {.name = "measure",
                             .order = key_order::of(dtype::u32, false),
                             .keys = keys,
                             .segments = segment_list::rows(1, keys->count()),
                             .values = carried},
                            sorted_parts::values)
                         .values;
}

node_ptr object_figures::median(std::size_t channel) {
  shapes();
  tallied_values& values = channels_.at(channel);
  if (are_on_workers(values)) return of_whole_objects(values, [](object_figures& some) { return some.median(0); });
  sort_by_object(values);
  const i64 count = values.by_object->count();
  if (count == 0) return constant(dtype::f64, found_.count, std::nan(""));
  const node_ptr ordered = sorted(call_,
                                  {.name = "measure",
                                   .order = key_order::of(values.by_object->type(), false),
                                   .keys = values.by_object,
                                   .segments = segments_of(check_, values.starts, count, true)},
                                  sorted_parts::keys)
                               .keys;
  const node_ptr valid = listed(values, figure::valid);
  const auto middle = [&](int rounding) {
    const node_ptr places = evaluated(call_, "clip(p + (valid - rounding) // 2, 0, last)", dtype::i64,
                                      {{"p", cropped(call_, values.starts, {{0}, {found_.count}})},
                                       {"valid", valid},
                                       {"rounding", rounding},
                                       {"last", count - 1}});
    return gathered(call_, "measure", ordered, places);
  };
  return evaluated(call_, "where(valid == 0, nan, where(a == b, a * 1.0, a / 2 + b / 2))", dtype::f64,
                   {{"a", middle(1)}, {"b", middle(0)}, {"valid", valid}});
}

}  // namespace tilewave::detail
