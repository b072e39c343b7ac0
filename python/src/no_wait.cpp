#include "no_wait.hpp"

#include <algorithm>
#include <exception>

#include <tilewave/error.hpp>

#include "core/device.hpp"
#include "engine/executor.hpp"

namespace tilewave::python {
namespace {

/// The blocks that this thread is in. Each has a reference of its own.
thread_local std::vector<enqueued_work*> open_blocks;

struct library_array_owner {
  view elements;

  void operator()(void* object) const {
    const nb::gil_scoped_acquire locked;
    Py_DECREF(static_cast<PyObject*>(object));
  }
};

}  // namespace

enqueued_work* enqueued_work::current() { return open_blocks.empty() ? nullptr : open_blocks.back(); }

void enqueued_work::enter() {
  open_blocks.push_back(this);
  nb::find(*this).inc_ref();
}

void enqueued_work::leave() {
  const auto found = std::find(open_blocks.rbegin(), open_blocks.rend(), this);
  if (found == open_blocks.rend()) throw error("no_wait: the block must end in the thread in which it began.");
  open_blocks.erase(std::next(found).base());
  nb::find(*this).dec_ref();
  for (use& each : uses_) {
    if (each.is_pending &&
        detail::require_gpu(each.stream.gpu).lease_queue(nullptr, each.stream.handle)->is_capturing())
      each.is_pending = false;
  }
  wait_for_pending();
}

void enqueued_work::wait() {
  for (use& each : uses_) each.is_pending = true;
  wait_for_pending();
}

void enqueued_work::wait_for_pending() {
  std::vector<executor> pending;
  for (use& each : uses_) {
    if (std::exchange(each.is_pending, false)) pending.push_back(each.on);
  }
  const nb::gil_scoped_release unlocked;
  std::exception_ptr first;
  for (const executor& on : pending) {
    try {
      on.wait();
    } catch (const error&) {
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

void enqueued_work::add(const executor& on, const library_stream& stream) {
  const auto found =
      std::ranges::find(uses_, &executor::state::of(on), [](const use& each) { return &executor::state::of(each.on); });
  if (found == uses_.end()) {
    uses_.push_back({on, stream});
  } else {
    found->is_pending = true;
  }
}

array library_array(const library_stream& stream, dtype type, const shape& lengths, int gpu) {
  const nb::gil_scoped_acquire locked;
  nb::list sizes;
  for (const std::int64_t length : lengths) sizes.append(length);
  const nb::object made = stream.new_array(nb::tuple(sizes), to_python(to_string(type)), gpu);
  if (made.is_none())
    throw out_of_memory("there is no room for the result on gpu:" + std::to_string(gpu) + ". Free some.");
  const view elements(reinterpret_cast<void*>(nb::cast<std::uintptr_t>(made[1])), type, lengths);
  return {elements, std::shared_ptr<void>(nb::object(made[0]).release().ptr(), library_array_owner{elements})};
}

bool is_in_library_array(const array& result) {
  return std::get_deleter<library_array_owner>(result.owner()) != nullptr;
}

nb::object whole_library_array(const array& result) {
  const auto* const made = std::get_deleter<library_array_owner>(result.owner());
  const bool is_whole = made != nullptr && made->elements.data() == result.data() &&
                        made->elements.type() == result.type() && made->elements.shape() == result.shape();
  return is_whole ? nb::borrow(static_cast<PyObject*>(result.owner().get())) : nb::object();
}

void bind_no_wait(nb::module_& module) {
  nb::class_<enqueued_work>(module, "EnqueuedWork")
      .def(nb::init<>())
      .def("enter", &enqueued_work::enter)
      .def("leave", &enqueued_work::leave)
      .def("wait", &enqueued_work::wait);
}

}  // namespace tilewave::python
