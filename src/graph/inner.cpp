#include "graph/inner.hpp"

#include "graph/describe.hpp"
#include "graph/schedule.hpp"

namespace tilewave::detail {
namespace {

const auto given_node = describe_part<image_node>("node")
                            .infer([](const inference&, const image_node& given) { return given.info; })
                            .lower([](const lowering&, const image_node& given) { return given.samples; });

}  // namespace

lazy as_lazy(image_node image) { return given_node(std::move(image)); }

image_node as_node(context& call, const lazy& result) {
  graph work({{result.vertex()}});
  const lowered made = run_passes(call, work).at(0);
  return {std::get<node_ptr>(made.made), made.source->image()};
}

}  // namespace tilewave::detail
