// Arrays of other libraries that are read and written in slices: see _foreign.py.

#include "graph/foreign.hpp"

#include <array>
#include <cstring>

#include "call.hpp"

namespace tilewave::python {
namespace {

shape shape_in(call& current, std::string_view name) {
  const std::vector<std::int64_t> given = current.integers(name);
  if (std::ssize(given) > max_rank) current.expect(PyExc_ValueError, name, "at most six lengths", current.find(name));
  shape lengths;
  for (const std::int64_t length : given) lengths.push_back(length);
  return lengths;
}

detail::foreign_array array_in(call& current) {
  return {*current.type("dtype"), shape_in(current, "shape"), shape_in(current, "chunk"),
          static_cast<std::uint64_t>(current.integer("identity").value_or(0)),
          current.find("folder") ? current.path("folder") : ""};
}

nb::tuple slices_of(const detail::box& region) {
  nb::list slices;
  for (int axis = 0; axis < region.rank(); ++axis)
    slices.append(nb::slice(region.origin[axis], region.origin[axis] + region.extent[axis]));
  return nb::tuple(slices);
}

nb::object lazy_foreign(call& current) {
  detail::foreign_array array = array_in(current);
  if (current.find("like")) array.meaning = current.image_input("like").info();
  // A graph may end on any thread.
  const std::shared_ptr<nb::object> read(new nb::object(nb::borrow(current.require("read"))), [](nb::object* held) {
    const nb::gil_scoped_acquire locked;
    delete held;  // NOLINT(cppcoreguidelines-owning-memory)
  });
  current.check_all_used();
  return current.wrap(
      detail::read_foreign(array, [read, type = array.type](const detail::box& region, std::byte* into) {
        const nb::gil_scoped_acquire locked;
        const nb::object bytes = (*read)(slices_of(region));
        Py_buffer found{};
        if (PyObject_GetBuffer(bytes.ptr(), &found, PyBUF_SIMPLE) != 0) throw nb::python_error();
        const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> loan(&found, PyBuffer_Release);
        if (found.len != region.count() * size_of(type))
          throw nb::value_error("lazy: a slice of the array has a wrong size.");
        const nb::gil_scoped_release unlocked;
        std::memcpy(into, found.buf, static_cast<std::size_t>(found.len));
      }));
}

nb::object write_foreign(call& current) {
  const detail::foreign_array array = array_in(current);
  const lazy image = for_bare_array(current.lazy_input(current.require("image")).value);
  const nb::handle write = current.require("write");
  const auto put = [&](const detail::box& region, const std::byte* samples) {
    const nb::gil_scoped_acquire locked;
    write(slices_of(region), nb::bytes(samples, static_cast<std::size_t>(region.count() * size_of(array.type))));
  };
  return current.write([&](const executor& on) { detail::write_foreign(image, array, put, on); });
}

}  // namespace

std::span<const binding> foreign_bindings() {
  static constexpr auto all =
      std::to_array<binding>({{"lazy_foreign", lazy_foreign}, {"write_foreign", write_foreign}});
  return all;
}

}  // namespace tilewave::python
