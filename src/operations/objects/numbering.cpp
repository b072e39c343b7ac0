#include "operations/objects/numbering.hpp"

#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "formula/numbering.hpp"
#include "operations/arithmetic/combine.hpp"
#include "operations/arrays/select.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/ordering/ordering.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave::detail {
namespace {

struct label_list {
  node_ptr labels;
  bool has_no_gaps = false;
};

dtype widest_for(const node& labels) { return labels.type() == dtype::u64 ? dtype::u64 : dtype::i64; }

/// Small labels are marked in a table, and others are sorted.
label_list labels_in(context& call, const checker& check, const node_ptr& labels) {
  if (is_on_workers(call, *labels)) {
    const message all = labels_on_workers(call, check, labels);
    return {cast_samples(list_node(widest_for(*labels), all), labels->type()),
            all.empty() || (all.front() == 1 && all.back() == std::ssize(all))};
  }
  const auto most =
      static_cast<i64>(std::min<i128>(highest_of(labels->type()), std::max(call.host_budget() / 16, 4 * mib)));
  const i64 likely = std::min(most, std::max(labels->count() / 64, 64 * kib));
  label_marks found = marked_labels(call, check, {labels}, likely);
  if (found.greatest > static_cast<u64>(std::min(most, std::max(labels->count(), likely)))) {
    const node_ptr heads = counted(call, labels, grouped_by::neighbours, {}).values;
    return {selected(call, counted(call, heads, grouped_by::value, {}).values, nullptr, {.ne = 0})};
  }
  const auto greatest = static_cast<i64>(found.greatest);
  if (greatest > likely) found = marked_labels(call, check, {labels}, greatest);
  const node_ptr places =
      selected(call, cropped(call, memory_node(found.marks), {{0}, {greatest}}), nullptr, {.ne = 0, .indices = true});
  return {plus(places, 1, labels->type()), places->count() == greatest};
}

labelled_objects in_one_volume(context& call, const checker& check, const node_ptr& labels) {
  const label_list found = labels_in(call, check, labels);
  const i64 count = found.labels->count();
  check_room(call, check, count, 0);
  const node_ptr volumes = constant(dtype::i64, count, 0);
  if (found.has_no_gaps) return {cast_samples(labels, dtype::u32), count, found.labels, volumes};
  const temporary known = whole_list(call, check, found.labels, home_of(*found.labels));
  const auto width = static_cast<int>(size_of(labels->type()));
  const u64 flip = is_signed_integer(labels->type()) ? u64{1} << (8 * width - 1) : 0;
  const node_ptr objects =
      each_voxel({std::string(check.operation()), 0.7}, dtype::u32, labels, [=](needs need, const box& region) {
        return find_object{width, flip, need.read(*labels, region), need.object_table<std::byte>(known),
                           static_cast<u32>(count)};
      });
  return {objects, count, memory_node(known, known.owner), volumes};
}

}  // namespace

message labels_on_workers(context& call, const checker& check, const node_ptr& labels) {
  const auto summarise = [&](const box& part) {
    return message_of(call,
                      *cast_samples(labels_in(call, check, cropped(call, labels, part)).labels, widest_for(*labels)));
  };
  const auto merge = [&](const std::vector<message>& lists) {
    message all;
    for (const message& list : lists) all.insert(all.end(), list.begin(), list.end());
    const i64 flip = labels->type() == dtype::u64 ? std::numeric_limits<i64>::min() : 0;
    std::ranges::sort(all, {}, [flip](i64 label) { return label ^ flip; });
    all.erase(std::ranges::unique(all).begin(), all.end());
    return all;
  };
  return call.workers()->gather(call, {parts_of(std::string(check.operation()), {labels}), summarise, merge});
}

labelled_objects objects_of(context& call, const checker& check, const node_ptr& labels, int passes) {
  const i64 volumes = labels->lengths()[0];
  if (labels->count() == 0)
    return {all_zeros(dtype::u32, labels->lengths()), 0, constant(labels->type(), 0, 0), constant(dtype::i64, 0, 0)};
  labelled_objects all = in_one_volume(call, check, for_rereading(call, labels, passes + (volumes > 1 ? 2 : 1)));
  if (volumes == 1 || all.count == 0) return all;
  const dtype type = i128{all.count} * volumes <= highest_of(dtype::u32) ? dtype::u32 : dtype::u64;
  const labelled_objects apart = in_one_volume(
      call, check, evaluated(call, "where(p > 0, p + t * each, 0)", type, {{"p", all.objects}, {"each", all.count}}));
  const std::vector<formula_value> keys{{"p", apart.labels}, {"each", all.count}};
  return {apart.objects, apart.count,
          looked_up(call, check, evaluated(call, "(p - 1) % each + 1", dtype::u32, keys), all.labels),
          evaluated(call, "(p - 1) // each", dtype::i64, keys)};
}

node_ptr counted_in_volumes(context& call, const checker& check, const node_ptr& objects, i64 count,
                            const std::function<node_ptr()>& before, dtype type, std::string_view remedy) {
  const i64 volumes = objects->lengths()[0];
  const node_ptr earlier = volumes > 1 ? before() : nullptr;
  const auto from = [&](i64 first) { return cropped(call, earlier, {{first}, {volumes}}); };
  if (count > highest_of(type) && earlier && !call.is_dry())
    count =
        reduced_whole(call, difference(from(1), from(0)), {.what = statistic::min, .name = "minmax"}).second.as<i64>();
  if (count > highest_of(type))
    check.refuse<overflow_error>("there are {} objects, and {} holds {}. {}", count, to_string(type),
                                 static_cast<i64>(highest_of(type)), remedy);
  if (!earlier) return cast_samples(objects, type);
  return evaluated(call, "max(p - before, 0)", type,
                   {{"p", objects}, {"before", reshaped(from(0), {volumes, 1, 1, 1})}});
}

}  // namespace tilewave::detail
