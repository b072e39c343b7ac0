#include "operations/objects/tables.hpp"

#include "core/text.hpp"
#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "formula/numbering.hpp"
#include "operations/objects/numbering.hpp"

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

template <class Visit>
void with_tally(const tally_order& order, const Visit& visit) {
  if (order.kind == tally_kind::shapes) return visit(shape_tally{});
  if (order.kind == tally_kind::spreads) return visit(spread_tally{});
  if (order.kind == tally_kind::middles) return visit(middle_tally{});
  is_float(order.values->type()) ? visit(value_tally<true>{}) : visit(value_tally<false>{});
}

std::vector<temporary> tally_part(context& call, const checker& check, const node_ptr& objects, i64 count,
                                  location where, const std::vector<tally_order>& orders, const box& part) {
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
  const auto work = [&](lane& on, const box& chunk) {
    const box region = placed_in(part, chunk);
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
  run_at(call, where,
         {.name = pass_name(*objects, check.operation()), .domain = part.extent, .survey = survey, .work = work});
  return tables;
}

label_marks marked_on_workers(context& call, const checker& check, const std::vector<node_ptr>& inputs, i64 capacity) {
  label_marks all{zeroed(call, dtype::u8, {capacity}, location::host())};
  for (const node_ptr& labels : inputs) {
    for (const i64 label : labels_on_workers(call, check, labels)) {
      all.greatest = std::max(all.greatest, static_cast<u64>(label));
      if (label > 0 && label <= capacity) all.marks.bytes()[label - 1] = std::byte{1};
    }
  }
  return all;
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
  if (is_on_workers(call, *inputs[0])) return marked_on_workers(call, check, inputs, capacity);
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
  std::vector<node_ptr> inputs{objects};
  for (const tally_order& order : orders) {
    bytes += bytes_of(order.kind);
    if (order.values) inputs.push_back(order.values);
  }
  check_room(call, check, count, bytes);
  if (std::ranges::none_of(inputs, [&](const node_ptr& input) { return is_on_workers(call, *input); }))
    return tally_part(call, check, objects, count, where, orders, whole(objects->lengths()));

  // The state is one table after another.
  const auto fill = [&](const box& part, std::byte* state) {
    const location own = worker_for(call, *cropped(call, objects, part));
    std::vector<tally_order> near = orders;
    for (tally_order& order : near) {
      if (order.first_tallies) order.first_tallies = call.copy_to(*order.first_tallies, own);
      if (order.means) order.means = call.copy_to(*order.means, own);
    }
    for (const temporary& table : tally_part(call, check, objects, count, own, near, part))
      state = std::copy_n(call.on_host(table).bytes(), 8 * table.elements.size(), state);
  };
  const auto merge = [&](std::byte* total, const std::byte* part) {
    for (const tally_order& order : orders) {
      with_tally(order, [&]<class T>(T) {
        for (i64 i = 0; i < count; ++i, total += sizeof(T), part += sizeof(T))
          reinterpret_cast<const T*>(part)->add_to(*reinterpret_cast<T*>(total));
      });
    }
  };
  const temporary all = fold_across(call, parts_of(std::string(check.operation()), inputs), count * bytes, fill, merge);
  std::vector<temporary> tables;
  for (const std::byte* next = all.bytes(); const tally_order& order : orders) {
    tables.push_back({{const_view(next, dtype::u64, {count, bytes_of(order.kind) / 8}), all.where}, all.owner});
    next += count * bytes_of(order.kind);
  }
  return tables;
}

box bounds_of(const shape_tally& object, const shape& volumes) {
  box bounds = whole(volumes);
  for (int axis = 0; axis < 3; ++axis) {
    bounds.origin[axis + 1] = ~object.inverted_starts[axis];
    bounds.extent[axis + 1] = object.stops[axis] - bounds.origin[axis + 1];
  }
  return bounds;
}

}  // namespace tilewave::detail
