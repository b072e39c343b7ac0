#include "engine/fold.hpp"

#include <cstring>
#include <mutex>

#include "core/host.hpp"
#include "engine/across.hpp"

namespace tilewave::detail {
namespace {

temporary fold_on_workers(context& call, const fold_job& work) {
  const auto trace = [&](lane& on, const box& part) { work.add(on, part, on.buffer(work.state_bytes)); };
  const auto fill = [&](const box& part, std::byte* state) {
    fold_job own = work;
    own.domain = part.extent;
    own.add = [&](lane& on, const box& region, std::byte* into) { work.add(on, placed_in(part, region), into); };
    std::memcpy(state, call.on_host(fold(call, own)).bytes(), to_size(work.state_bytes));
  };
  return fold_across(call, {work.name, work.domain, trace}, work.state_bytes, fill, work.merge);
}

}  // namespace

temporary fold(context& call, const fold_job& work) {
  if (call.workers() != nullptr) {
    demand whole;
    work.survey(work.domain, whole);
    if (whole.data.is_on_workers) return fold_on_workers(call, work);
  }
  job pass{.name = work.name, .domain = work.domain, .state_bytes = work.state_bytes, .survey = work.survey};
  plan planned = call.make_plan(pass);
  temporary total = call.allocate_zeros(work.state_bytes,
                                        planned.is_resident() ? location::on_gpu(planned.gpus[0]) : location::host());
  std::mutex mutex;
  if (planned.is_resident() || (planned.gpus.empty() && planned.lanes == 1)) {
    pass.state_bytes = 0;
    // The lane adds straight to the total, and needs no state of its own.
    const i64 spared = std::min(planned.lane_memory, round_up(work.state_bytes, 256));
    planned.lane_memory -= spared;
    planned.one_chunk.memory.tables += spared;
    pass.work = [&](lane& on, const box& region) { work.add(on, region, total.bytes()); };
  } else {
    pass.work = [&](lane& on, const box& region) { work.add(on, region, on.state()); };
    pass.finish = [&](lane& on) {
      const auto copy = on.where().is_gpu() ? allocate_host(work.state_bytes) : nullptr;
      if (copy) on.download(copy.get(), on.state(), work.state_bytes);
      const std::scoped_lock lock(mutex);
      work.merge(total.bytes(), copy ? copy.get() : on.state());
    };
  }
  call.run(pass, planned);
  return total;
}

}  // namespace tilewave::detail
