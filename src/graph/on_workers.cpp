#include "graph/on_workers.hpp"

#include "engine/across.hpp"
#include "graph/axis_order.hpp"
#include "graph/compute.hpp"
#include "graph/sources.hpp"

namespace tilewave::detail {

lazy input_of(const std::shared_ptr<cluster>& workers, i64 number, const lazy& like) {
  return lazy(cluster_vertex(workers, number, *like.vertex()));
}

void leave_on_workers(cluster& workers, const lazy& image, const executor& on) {
  context call(on);
  call.join(&workers);
  compute_for(call, in_given_order(image.vertex()), {},
              [&](const lowered& result) { staged(call, std::get<node_ptr>(result.made)); });
}

}  // namespace tilewave::detail
