// Scans along an axis and by segments.

#include "kernels/scan_lines.hpp"

#include "engine/across.hpp"
#include "engine/needs.hpp"
#include "engine/rearrange.hpp"
#include "operations/arrays/scan.hpp"
#include "operations/ordering/lines.hpp"

namespace tilewave::detail {
namespace {

/// Whether there are enough columns side by side to scan them where they lie.
bool goes_down_columns(const context& call, const node& input, const scan_options& options) {
  if (!options.axis || input.count() == 0) return false;
  const int axis = checker("scan").axis(*options.axis, input.rank());
  const i64 length = input.lengths()[axis];
  return product(input.lengths(), axis + 1, input.rank()) >= 8 && (input.count() / length >= 1024 || length <= 4096) &&
         length * 16 * 8 <= call.host_budget() / 4 &&
         scan_kernel_for(input.type(), length, options).check == scan_check::none;
}

void scan_columns(context& call, const node_ptr& given, const scan_options& options, const sink& output) {
  const int axis = checker("scan").axis(*options.axis, given->rank());
  const node_ptr input = scan_terms(for_random_access(call, given), options);
  const i64 length = input->lengths()[axis];
  const scan_kernel each = scan_kernel_for(input->type(), length, options);
  call.run({.name = join_labels(input->label(), "scan"),
            .domain = erased(input->lengths(), axis),
            .survey =
                [&](const shape& extent, demand& need) {
                  input->survey_fetch(inserted(extent, axis, length), need);
                  output.survey_output(inserted(extent, axis, length), need);
                  // Each piece of a row should fill many cache lines, or be worth a seek.
                  need.access.least_chunk =
                      std::max(need.access.least_chunk, length * (need.data.has_files ? 64 : 2) * kib);
                },
            .work =
                [&](lane& on, const box& columns) {
                  const box region{inserted(columns.origin, axis, 0), inserted(columns.extent, axis, length)};
                  scan_columns_kernel kernel{each, product(region.extent, 0, axis), length,
                                             product(region.extent, axis + 1, region.rank())};
                  kernel.each.input = input->fetch(on, region);
                  kernel.each.output = output.open(on, region);
                  on.launch(kernel);
                  output.close(on, region, kernel.each.output);
                }});
}

void scan_segments(context& call, const flat_lines& lines, const scan_options& options, const sink& output) {
  const node_ptr input = scan_terms(lines.values, options);
  scan_kernel each = scan_kernel_for(input->type(), lines.along ? lines.segments.form.row : input->count(), options);
  each.total_outputs = input->count() + 1;
  run_segments(call, lines.segments,
               {.name = join_labels(input->label(), "scan"),
                .operation = "scan",
                .may_fault = each.check != scan_check::none,
                .survey =
                    [&](const segment_batch& batch, demand& need) {
                      static_cast<void>(needs(need).read(*input, batch.elements()));
                      output.survey_output(batch.elements().extent, need);
                      need.effort.arithmetic += static_cast<double>(batch.segments.elements);
                    },
                .work =
                    [&](lane& on, const segment_batch& batch) {
                      const box region = batch.elements();
                      scan_segments_kernel kernel{each, batch.segments};
                      kernel.each.input = needs(on).read(*input, region);
                      kernel.each.output = region.count() > 0 ? output.open(on, region) : nullptr;
                      kernel.each.first_index = region.origin[0];
                      kernel.each.fault_code = batch.fault_code;
                      on.launch(kernel);
                      if (region.count() > 0) output.close(on, region, kernel.each.output);
                    },
                .alone =
                    [&](i64 /*segment*/, const box& elements) {
                      store_at(call, *scanned(call, cropped(call, lines.values, elements), options, elements.origin[0]),
                               output, elements.origin);
                    }});
}

}  // namespace

void store_scanned_lines(context& call, const node_ptr& input, const node_ptr& offsets, const scan_options& options,
                         const const_view& output) {
  flat_lines::check_choice(checker("scan"), options.axis.has_value(), offsets != nullptr);
  if (goes_down_columns(call, *input, options))
    return scan_columns(call, input, options, memory_sink(stored::find(output)));
  const flat_lines lines(call, checker("scan"), input, options.axis, offsets);
  scan_segments(call, lines, options, lines.sink_for(output));
}

node_ptr scanned_lines(context& call, const node_ptr& input, const node_ptr& offsets, const scan_options& options) {
  const dtype type = scanned_type(input->type(), options);
  if (options.axis && !offsets && is_on_workers(call, *input)) {
    return staged_in_lines(call, "scan", input, *options.axis, type, true, [&](const node_ptr& lines, const box&) {
      return scanned_lines(call, lines, nullptr, options);
    });
  }
  if (goes_down_columns(call, *input, options)) {
    const spool room = make_spool(call, type, input->lengths(), input->survey_whole());
    scan_columns(call, input, options, *room.output);
    return room.contents;
  }
  const flat_lines lines(call, checker("scan"), input, options.axis, offsets);
  const spool room = spool_beside(call, *input, type, input->count());
  scan_segments(call, lines, options, *room.output);
  return lines.restored(call, room.contents);
}

}  // namespace tilewave::detail
