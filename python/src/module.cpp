// tilewave._core, over which the package's Python files put names, defaults, types and help.

#include <array>

#include <tilewave/error.hpp>

#include "call.hpp"
#include "core/float_mode.hpp"
#include "signatures.hpp"

namespace tilewave::python {
namespace {

/// The library's advice names the command's flags. It comes last, after any text of the user's.
nb::object message_of(const error& problem) {
  std::string message = problem.what();
  for (const auto& [flag, option] :
       {std::pair<std::string_view, std::string_view>{"Add --overwrite to", "Add overwrite=True to"},
        {"Add --format with", "Add format= with"}}) {
    const std::size_t advice = message.rfind(". ") + 2;
    if (message.compare(std::min(advice, message.size()), flag.size(), flag) == 0)
      message.replace(advice, flag.size(), option);
  }
  return to_python(message);
}

void raise(PyObject* exception, const error& problem) { PyErr_SetObject(exception, message_of(problem).ptr()); }

/// Calling `OSError` picks its subclass by the number. Python 3.10 would keep `OSError` as the type if left to call it.
void raise(const file_error& problem) {
  if (!problem.code()) return raise(PyExc_OSError, problem);
  const nb::object raised = nb::handle(PyExc_OSError)(problem.code().value(), message_of(problem));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const invalid_argument& problem) {
    raise(PyExc_ValueError, problem);
  } catch (const overflow_error& problem) {
    raise(PyExc_OverflowError, problem);
  } catch (const out_of_memory& problem) {
    raise(PyExc_MemoryError, problem);
  } catch (const file_error& problem) {
    raise(problem);
  } catch (const error& problem) {
    raise(PyExc_RuntimeError, problem);
  }
}

nb::object list_devices(call& current) {
  nb::list all;
  for (const device_info& found : current.run([](const executor&) { return devices(); })) {
    all.append(nb::make_tuple(to_python(found.id), to_python(found.name), to_python(found.features), found.units,
                              found.memory, found.free_memory));
  }
  return all;
}

/// The address, the type and the shape of an array.
nb::object placement(call& current) {
  const const_view values = current.input("values");
  nb::list lengths;
  for (const std::int64_t length : values.shape()) lengths.append(length);
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(values.data()), to_python(to_string(values.type())),
                        nb::tuple(lengths));
}

void define(nb::module_& module, std::span<const binding> functions, adapting what = adapting::nothing) {
  for (const binding& function : functions) {
    module.def(function.name, [&function, what](const nb::kwargs& given) {
      if (needs_adapting(given, what)) return kinds_function("adapted")(function.name, given);
      const detail::default_float_mode mode;
      // Complaints bear the name that the user has called.
      const nb::handle caller = PyDict_GetItemString(given.ptr(), "caller");
      call current(caller ? nb::cast<nb::str>(caller).c_str() : function.name, given);
      current.find("caller");
      return function.body(current);
    });
  }
}

template <adapting What>
nb::object step_function(const nb::str& name, const nb::tuple& given, const nb::dict& named) {
  const detail::default_float_mode mode;
  const signature& form = function_signature(name.c_str());
  name_arguments(form, given, named);
  if (needs_adapting(named, What)) return kinds_function("adapted_step")(to_python(form.name), named);
  call current(form.name, named);
  return apply_step(current, form);
}

nb::dict method_arguments(const nb::str& name, const nb::tuple& given, const nb::dict& named) {
  name_arguments(method_signature(name.c_str()), given, named);
  return named;
}

constexpr auto other_bindings = std::to_array<binding>({{"devices", list_devices}, {"placement", placement}});

}  // namespace
}  // namespace tilewave::python

NB_MODULE(_core, module) {
  using namespace tilewave::python;
  nb::register_exception_translator(translate);
  // A tree that a daemon thread or another module still holds at exit is no fault.
  nb::set_leak_warnings(false);
  watch_for_forks();
  module.attr("version") = to_python(tilewave::version());
  module.def("signatures", describe_signatures);
  module.def("apply_step", step_function<adapting::guests>);
  module.def("method_arguments", method_arguments);
  bind_search_tree(module);
  bind_no_wait(module);
  define(module, array_bindings(), adapting::guests_and_images);
  define(module, ordering_bindings(), adapting::guests_and_images);
  define(module, file_bindings(), adapting::guests);
  define(module, pipeline_bindings(), adapting::guests);
  define(module, meaning_bindings());
  const nb::class_<lazy_image> lazy_class(module, "LazyImage");
  define(module, lazy_bindings());
  define(module, foreign_bindings());
  define(module, partial_bindings());
  define(module, cluster_bindings(module));
  define(module, other_bindings);

  nb::module_ direct = module.def_submodule("direct", "The same functions, for arguments that have been adapted.");
  direct.def("apply_step", step_function<adapting::nothing>);
  for (const auto functions : {array_bindings(), ordering_bindings(), file_bindings(), pipeline_bindings()})
    define(direct, functions);
}
