#include "engine/across.hpp"
#include "engine/rearrange.hpp"
#include "operations/ordering/line_steps.hpp"
#include "operations/ordering/ordering.hpp"

namespace tilewave {
namespace {

using namespace detail;

using sort_arguments = with_lines<sort_options>;

constexpr step<sort_arguments> sort_step{"sort"};
constexpr step<sort_arguments> argsort_step{"argsort"};

described<sort_arguments> describe_sort(const step<sort_arguments>& declared, sorted_parts wanted, std::string summary,
                                        std::string_view details) {
  const bool gives_keys = wanted == sorted_parts::keys;
  const auto infer = [=](const inference& in, const sort_arguments& options) {
    return lines_result(in, options.letter, gives_keys ? in.image().type : dtype::i64, gives_keys);
  };
  const auto lower = [=](const lowering& in, const sort_arguments& options) {
    const std::optional<int> axis = options.position_in(in.info());
    const auto sort_lines = [&](const node_ptr& values, const box&) {
      const flat_lines lines(in.call, in.check, values, axis, offsets_in(in));
      const sorted_nodes found = sorted(in.call,
                                        request_for(gives_keys ? "sort" : "argsort", lines,
                                                    {.descending = options.descending, .nodata = in.info().nodata}),
                                        wanted);
      return lines.restored(in.call, gives_keys ? found.keys : found.values);
    };
    if (!is_on_workers(in.call, *in.samples())) return sort_lines(in.samples(), {});
    if (!axis || in.info().shape.rank() == 1) refuse_whole_on_workers(in.check.operation());
    return staged_in_lines(in.call, "sort", in.samples(), *axis, in.result().type, true, sort_lines);
  };
  return with_line_parameters(
      describe(declared, step_family::arrays, std::move(summary))
          .details(fmt::format(
              "{}Equal values keep their order, and -0 equals +0. NaN and nodata go last in either direction.",
              details))
          .example(fmt::format("{} --descending", declared.name))
          .parameter(&sort_options::descending, {"descending", "", "Put the greatest first"}),
      infer, lower);
}

const std::array sort_descriptions{
    describe_sort(sort_step, sorted_parts::keys, "Sort the values", ""),
    describe_sort(argsort_step, sorted_parts::values, "Give the indices that would sort the values",
                  "They are i64, and count along the axis or else through the flattened input. ")};

struct top_k_arguments {
  i64 k = 1;
  bool smallest = false;
  char letter = 0;
};

constexpr table_step<top_k_arguments> top_k_step{"top-k"};

const auto top_k_description =
    describe(top_k_step, step_family::arrays, "Give a table of the greatest values, best first")
        .details(
            "The columns are `value` and `index`. Of equal values the lowest index comes first. NaN and nodata are "
            "never "
            "chosen before a number. With an axis, each line in turn has k rows.")
        .example("top-k 3")
        .parameter(&top_k_arguments::k, positional({"k", "K", "How many"}))
        .parameter(&top_k_arguments::smallest, {"smallest", "", "Take the least"})
        .parameter(axis_parameter("Choose in each line along this axis"), letter_in<top_k_arguments>,
                   set_letter<top_k_arguments>)
        .check([](const checker& check, const top_k_arguments& options) {
          check_step_options(check, false, false, options.letter);
          if (options.k < 0) check.refuse("k must not be negative.");
        })
        .flattens()
        .masks(mask_rule::widens)
        .infer([](const inference& in, const top_k_arguments& options) {
          const image_info& input = in.image();
          check_k(
              in.check, options.k,
              options.letter == 0 ? input.shape.count() : input.shape[position_of(in.check, input, options.letter)]);
          return table_info{{{"value", input.type, input.nodata}, {"index", dtype::i64}}};
        })
        .lower([](const lowering& in, const top_k_arguments& options) {
          top_k_options how{.smallest = options.smallest, .nodata = in.info().nodata};
          node_ptr lines = in.samples();
          if (options.letter != 0) {
            lines = permuted(in.call, lines, line_order(lines->lengths(), axis_of(in.info(), options.letter)).order);
            how.axis = -1;
          }
          const sorted_nodes best = best_of(in.call, lines, options.k, how);
          return table_nodes{{flattened(best.keys), flattened(best.values)}};
        });

}  // namespace

pipeline& pipeline::sort(const sort_options& options, const line_choice& lines) {
  return append(sort_step.with({options, lines}));
}
pipeline& pipeline::argsort(const sort_options& options, const line_choice& lines) {
  return append(argsort_step.with({options, lines}));
}

pipeline& pipeline::top_k(std::int64_t k, const top_k_options& options, char axis) {
  check_step_options(checker("top-k"), options.nodata.has_value(), options.axis.has_value(), axis);
  return append(top_k_step.with({k, options.smallest, axis}));
}

}  // namespace tilewave
