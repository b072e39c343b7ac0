#include "operations/objects/tables.hpp"

#include "core/text.hpp"
#include "formula/numbering.hpp"

namespace tilewave::detail {
namespace {

/// Every lane adds to the same tables, so all must be on the device that has those.
void run_at(context& call, location where, job work) {
  work.survey = [where, own = std::move(work.survey)](const shape& extent, demand& need) {
    own(extent, need);
    if (where.is_gpu()) need.data.gpu = where.gpu;
    need.data.needs_cpu = !where.is_gpu();
  };
  call.run(work);
}

temporary zeroed(context& call, dtype type, const shape& lengths, location where) {
  temporary table = call.allocate_zeros(std::max<i64>(lengths.count(), 1) * size_of(type), where);
  table.elements = const_view(table.bytes(), type, lengths);
  return table;
}

i64 bytes_of(tally_kind kind) {
  switch (kind) {
    case tally_kind::shapes: return sizeof(shape_tally);
    case tally_kind::values: return sizeof(value_tally<false>);
    case tally_kind::spreads: return sizeof(spread_tally);
    case tally_kind::middles: break;
  }
  return sizeof(middle_tally);
}

}  // namespace

void check_room(const context& call, const checker& check, i64 objects, i64 bytes_each) {
  constexpr auto remedy = "remove the small ones first, as \"opening\" or a stronger \"gaussian\" does";
  if (objects > most_objects)
    check.refuse<overflow_error>("there are over {} objects. Take a part of the image, or {}.", most_objects, remedy);
  if (objects * bytes_each <= std::max(call.host_budget(), 256 * mib)) return;
  check.refuse<out_of_memory>(
      "{} objects need {} for their table, which is more than the memory budget. Allow {}M, or {}.", objects,
      size_text(objects * bytes_each), divide_up(4 * objects * bytes_each, mib), remedy);
}

location worker_for(const context& call, const node& input) {
  demand whole = input.survey_whole();
  whole.effort.arithmetic += 0.3 * static_cast<double>(input.count());
  const std::vector<int> gpus = call.choose_gpus(whole);
  return gpus.empty() ? location::host() : location::on_gpu(gpus[0]);
}

temporary whole_list(context& call, const checker& check, const node_ptr& list, location where) {
  const stored* const memory = list->memory();
  if (memory != nullptr && memory->where == where && is_plain(memory->elements))
    return {*memory, std::shared_ptr<std::byte>(std::const_pointer_cast<node>(list), memory->bytes())};
  check_room(call, check, list->count(), size_of(list->type()));
  temporary kept = call.allocate(list->type(), list->lengths(), where);
  store(call, *list, memory_sink(kept), std::string(check.operation()));
  return kept;
}

node_ptr looked_up(context& call, const checker& check, const node_ptr& objects, const node_ptr& list) {
  const temporary table = whole_list(call, check, list, home_of(*list));
  return with_width(size_of(list->type()), [&]<class T>(T) {
    return each_voxel({std::string(check.operation())}, list->type(), objects, [=](needs need, const box& region) {
      return look_up<T>{read_as<u32>(need, *objects, region), need.object_table<T>(table)};
    });
  });
}

label_marks marked_labels(context& call, const checker& check, const std::vector<node_ptr>& inputs, i64 capacity) {
  const location where = worker_for(call, *inputs[0]);
  const temporary marks = zeroed(call, dtype::u8, {capacity}, where);
  const temporary greatest = zeroed(call, dtype::u64, {1}, where);
  for (const node_ptr& labels : inputs) {
    run_at(call, where,
           {.name = pass_name(*labels, check.operation()),
            .domain = labels->lengths(),
            .survey = [&](const shape& extent, demand& need) { labels->survey_fetch(extent, need); },
            .work =
                [&](lane& on, const box& region) {
                  on.launch(mark_labels_kernel{static_cast<int>(size_of(labels->type())), labels->fetch(on, region),
                                               region.count(), reinterpret_cast<u8*>(marks.bytes()),
                                               static_cast<u64>(capacity), reinterpret_cast<u64*>(greatest.bytes())});
                }});
  }
  call.depend_on_values();
  return {marks, call.is_dry() ? 1 : *reinterpret_cast<const u64*>(call.on_host(greatest).bytes())};
}

std::vector<temporary> tallied_objects(context& call, const checker& check, const node_ptr& objects, i64 count,
                                       location where, const std::vector<tally_order>& orders) {
  i64 bytes = 0;
  for (const tally_order& order : orders) bytes += bytes_of(order.kind);
  check_room(call, check, count, bytes);
  std::vector<temporary> tables;
  for (const tally_order& order : orders)
    tables.push_back(zeroed(call, dtype::u64, {count, bytes_of(order.kind) / 8}, where));
  if (count == 0) return tables;

  const auto survey = [&](const shape& extent, demand& need) {
    objects->survey_fetch(extent, need);
    for (const tally_order& order : orders) {
      if (order.values) order.values->survey_fetch(extent, need);
      need.effort.arithmetic += 0.3 * static_cast<double>(extent.count());
    }
  };
  const auto work = [&](lane& on, const box& region) {
    const u32* const own = read_as<u32>(on, *objects, region);
    for (auto table = tables.begin(); const tally_order& order : orders) {
      const lane::scope buffers(on);
      on.launch(
          tally_objects_kernel{.kind = order.kind,
                               .objects = own,
                               .count = count,
                               .origin = as_voxel(region.origin),
                               .extent = as_voxel(region.extent),
                               .lengths = as_voxel(objects->lengths()),
                               .tallies = (table++)->bytes(),
                               .type = order.values ? order.values->type() : dtype::u8,
                               .values = order.values ? order.values->fetch(on, region) : nullptr,
                               .filter = order.filter,
                               .first_tallies = order.first_tallies ? order.first_tallies->bytes() : nullptr,
                               .means = order.means ? reinterpret_cast<const double*>(order.means->bytes()) : nullptr});
    }
  };
  run_at(
      call, where,
      {.name = pass_name(*objects, check.operation()), .domain = objects->lengths(), .survey = survey, .work = work});
  return tables;
}

}  // namespace tilewave::detail
