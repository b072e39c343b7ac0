#include "call.hpp"

#include <algorithm>
#include <cmath>

#include "core/image.hpp"
#include "core/missing.hpp"

namespace tilewave::python {
namespace {

/// DLPack's number for the legacy default stream, which CUDA also knows as null.
constexpr std::uintptr_t legacy_stream = 1;

/// Marks an operand's owner as the Python object that has lent it, which the call's arguments keep alive.
struct lender_mark {
  nb::handle lazy_lender{};

  void operator()(void* /*lender*/) const {}
};

PyTypeObject* kept_type(PyTypeObject*& kept, const char* name) {
  if (kept == nullptr) kept = reinterpret_cast<PyTypeObject*>(kinds_function(name).release().ptr());
  return kept;
}

bool is_plain_numpy(nb::handle value) {
  static PyTypeObject* type = nullptr;
  return Py_TYPE(value.ptr()) == kept_type(type, "NumPyArray");
}

bool is_described(nb::handle value) {
  static PyTypeObject* type = nullptr;
  return PyObject_TypeCheck(value.ptr(), kept_type(type, "Image")) != 0;
}

/// What a `tilewave.Image` says of itself. Null for anything else.
nb::object description_of(nb::handle value) { return is_described(value) ? value.attr("_describe")() : nb::object(); }

image_view with_meaning(const const_view& samples, nb::handle description, arguments& overrides) {
  if (!description) return {samples, read_image_options(overrides)};
  arguments own("Image", description);
  image_info info = image_view(samples, read_image_options(overrides, read_image_options(own))).info();
  if (info.alpha && !overrides.find("alpha") && own.flag("alpha_is_assumed")) info.alpha_is_assumed = true;
  info.metadata = read_metadata(own.find("metadata"));
  if (overrides.find("classes")) info.metadata.classes = overrides.flag("classes");
  if (const std::string own_axes = own.text("axes"); own_axes != info.axes) detail::fit_to_axes(info, own_axes);
  return {samples, std::move(info)};
}

/// Columns from a GPU share one array, which gets its pages several times as fast. Short ones cross in one copy.
table brought_to_host(const table& rows, const executor& on) {
  std::vector<table_column> columns = rows.columns();
  std::vector<array*> moving;
  for (table_column& column : columns) {
    auto* const numbers = std::get_if<array>(&column.values);
    if (numbers != nullptr && locate(numbers->data()).is_gpu()) moving.push_back(numbers);
  }
  if (moving.empty()) return rows;
  const auto place_in = [&](const array& all, std::size_t index) {
    return view(all.sliced(0, static_cast<std::int64_t>(index), 1).data(), moving[index]->type(),
                moving[index]->shape());
  };
  const bool is_short = rows.rows() <= 1 << 20;
  const array gathered(dtype::u64, {std::ssize(moving), rows.rows()},
                       is_short ? locate(moving[0]->data()) : location::host());
  for (std::size_t i = 0; i < moving.size(); ++i) copy(*moving[i], place_in(gathered, i), on);
  const array all = is_short ? copy(gathered, location::host(), on) : gathered;
  for (std::size_t i = 0; i < moving.size(); ++i) *moving[i] = array(place_in(all, i), all.owner());
  return table(std::move(columns));
}

bool is_adapted(nb::handle value, adapting what) {
  // Calls on the arrays of another library, such as PyTorch, ask Python only once.
  static PyObject* last_other_type = nullptr;
  const nb::handle type = value.type();
  if (PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_HEAPTYPE) == 0 || type.is(last_other_type)) return false;
  if (is_described(value)) return what == adapting::guests_and_images;
  if (kinds_function("is_adapted")(type).is(Py_True)) return true;
  Py_XDECREF(std::exchange(last_other_type, type.inc_ref().ptr()));
  return false;
}

}  // namespace

bool is_number(nb::handle value) {
  static PyTypeObject* type = nullptr;
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr()) ||
         PyObject_TypeCheck(value.ptr(), kept_type(type, "NumPyNumber")) != 0;
}

bool is_path(nb::handle value) {
  return PyUnicode_Check(value.ptr()) || (!is_plain_numpy(value) && nb::hasattr(value, "__fspath__"));
}

bool is_lazy(nb::handle value) {
  static PyTypeObject* type = nullptr;
  return PyObject_TypeCheck(value.ptr(), kept_type(type, "Lazy")) != 0;
}

bool needs_adapting(const nb::dict& given, adapting what) {
  if (what == adapting::nothing) return false;
  Py_ssize_t position = 0;
  for (PyObject *key = nullptr, *value = nullptr; PyDict_Next(given.ptr(), &position, &key, &value) != 0;) {
    if (is_adapted(value, what)) return true;
    if ((!PyList_Check(value) && !PyTuple_Check(value)) || PyUnicode_CompareWithASCIIString(key, "images") != 0)
      continue;
    for (const nb::handle item : nb::handle(value)) {
      if (is_adapted(item, what)) return true;
    }
  }
  return false;
}

view call::take(const arguments& given, std::string_view name, nb::handle value, bool writable) {
  if (is_plain_numpy(value)) {
    borrowed taken = borrow(given, name, value, writable);
    loans_.push_back({nb::borrow(value), std::move(taken.loan), taken.elements.data()});
    if (!kind_) kind_.emplace();
    return taken.elements;
  }
  const std::uintptr_t chosen =
      stream_.handle != nullptr ? reinterpret_cast<std::uintptr_t>(stream_.handle) : legacy_stream;
  static const nb::handle lend = kinds_function("lend").release();
  const nb::object lent = lend(value, has_gpu_array_ ? nb::cast(chosen) : nb::none(), writable);
  if (PyUnicode_Check(lent.ptr())) given.refuse(PyExc_TypeError, name, nb::borrow<nb::str>(lent).c_str());

  const auto parts = nb::borrow<nb::tuple>(lent);
  borrowed taken = borrow(given, name, parts[0], writable);
  const nb::object lender = parts[0];
  loans_.push_back({is_plain_numpy(lender) ? lender : nb::borrow(value), std::move(taken.loan), taken.elements.data()});
  if (!kind_) kind_ = {parts[1].is_none() ? nb::object() : nb::object(parts[1]), taken.where};
  if (taken.where.is_gpu() && !std::exchange(has_gpu_array_, true)) {
    const auto stream = nb::cast<std::uintptr_t>(parts[2]);
    stream_ = {stream > legacy_stream ? reinterpret_cast<void*>(stream) : nullptr, parts[3], taken.where.gpu, parts[4]};
  }
  if (taken.where.is_gpu() && parts[4].is_none()) stream_.new_array.reset();
  return taken.elements;
}

const_view call::input(arguments& given, std::string_view name) {
  return take(given, name, given.require(name), false);
}

image_view call::image_input(std::string_view name) {
  const nb::object description = description_of(require(name));
  is_bare_ = !description.is_valid();
  return with_meaning(input(name), description, *this);
}

const lazy_image& call::lazy_input(nb::handle value) {
  const auto& held = nb::cast<const lazy_image&>(value.attr("_held"));
  lazy_arrays_.insert(lazy_arrays_.end(), held.arrays.begin(), held.arrays.end());
  if (!kind_) kind_ = held.kind;
  return held;
}

operand call::operand_input(arguments& given, std::string_view name) {
  return is_number(given.require(name)) ? *given.number(name) : file_or_array(given, name);
}

operand call::image_operand(arguments& given, std::string_view name) {
  operand result = file_or_array(given, name);
  // The library copies a kernel while the steps are put together, and knows no stream then.
  if (stream_.handle != nullptr && name == "kernel" && !is_plain_numpy(given.require(name))) {
    const nb::gil_scoped_release unlocked;
    executor({.device = "auto", .stream = stream_.handle}).wait();
  }
  return result;
}

operand call::file_or_array(arguments& given, std::string_view name) {
  const nb::handle value = given.require(name);
  if (is_path(value)) {
    const std::filesystem::path path = given.path(name);
    const bool is_name = PyUnicode_Check(value.ptr()) && path.native().starts_with('@');
    return is_name ? named{path.native().substr(1)} : operand::file(path);
  }
  if (is_lazy(value)) {
    const lazy& result = lazy_input(value).value;
    if (!traces_operands_) return result;
    return lazy({std::shared_ptr<void>(value.ptr(), lender_mark{value}), result.vertex().get()});
  }
  const nb::object description = description_of(value);
  const array elements(take(given, name, value, false),
                       traces_operands_ ? std::shared_ptr<void>(value.ptr(), lender_mark{}) : nullptr);
  if (!description.is_valid()) return elements;
  arguments none("", {});
  return image(elements, with_meaning(elements, description, none).info());
}

nb::object call::source_of(const operand& traced) {
  if (std::get_deleter<lender_mark>(traced.owner()) != nullptr)
    return nb::borrow(static_cast<PyObject*>(traced.owner().get()));
  if (const auto* const result = std::get_if<lazy>(&traced.value()))
    return nb::borrow(std::get_deleter<lender_mark>(result->vertex())->lazy_lender);
  // The library has made a copy of its own.
  const auto* const bare = std::get_if<const_view>(&traced.value());
  return to_numpy(copy(bare != nullptr ? *bare : std::get<image_view>(traced.value()).samples(), location::host()));
}

bool call::is_image(std::string_view name) {
  const image_options options = read_image_options(*this);
  return description_of(require(name)).is_valid() || !options.axes.empty() || options.alpha || options.white ||
         options.nodata || options.classes;
}

view call::output(nb::handle value) {
  out_ = nb::borrow(require("out"));
  return take(*this, "out", value, true);
}

std::optional<view> call::output() {
  const nb::handle out = find("out");
  return out ? std::optional(output(out)) : std::nullopt;
}

std::optional<std::pair<view, view>> call::two_outputs() {
  const nb::handle out = find("out");
  if (!out) return std::nullopt;
  if (!PyTuple_Check(out.ptr()) || nb::len(out) != 2) expect(PyExc_TypeError, "out", "two arrays", out);
  return std::pair<view, view>{output(nb::borrow<nb::tuple>(out)[0]), output(nb::borrow<nb::tuple>(out)[1])};
}

nb::object call::write(const std::function<void(const executor&)>& work) {
  for (const auto& earlier : std::exchange(lazy_arrays_, {})) {
    if (const view now = take(*this, "an array", earlier->array, false); now.data() != earlier->data && now.size() > 0)
      refuse(PyExc_ValueError, "an array", "has moved in memory since it became lazy. Make the lazy image again.");
  }
  if (must_wait_) stream_.new_array.reset();
  run_released(*this, stream_, work);
  return out_;
}

nb::object call::apply(const pipeline& chain, const image_view& input, const write_options& saving) {
  if (chain.gives_table())
    return wrap(run([&](const executor& on) { return chain.tabulate(lazy(input), on, saving); }));
  const std::optional<view> out = output();
  // A bare array cannot say that a mask's pixels are missing, so they must not pass for foreground.
  const auto clear_missing = [&](const view& samples, const image_info& meaning, const executor& on) {
    if (detail::has_mask_nodata(meaning) && !detail::has_mask_nodata(input.info()))
      fill_nodata(image_view(samples, meaning), samples, {0}, on);
  };
  if (!out) {
    const image result = run([&](const executor& on) {
      image made = chain(input, on, saving);
      if (is_bare_) clear_missing(made.samples(), made.info(), on);
      return made;
    });
    // What an operand has made missing would pass for a value in a bare array.
    const image_info& found = result.info();
    const bool has_gaps =
        found.metadata.mask || (found.nodata && !std::isnan(found.nodata->as<double>()) && !found.metadata.is_mask);
    if (has_gaps && !input.info().nodata && !kind().wrap.is_valid()) is_bare_ = false;
    return wrap(result);
  }
  const bool has_bare_out = !is_described(out_);
  const image_info meaning = run([&](const executor& on) {
    image_info result = chain(input, *out, on, saving);
    if (has_bare_out) clear_missing(*out, result, on);
    return result;
  });
  if (!has_bare_out) out_.attr("_redescribe")(describe(meaning), is_bare_, find("axes").is_valid());
  return out_;
}

nb::object call::wrap(array result) {
  const auto [make, where] = kind();
  if (nb::object made = where.is_gpu() && where.gpu == stream_.gpu ? whole_library_array(result) : nb::object())
    return made;
  // Some other argument, or a search tree, may have drawn the result to another place.
  if (const location found = locate(result.data()); where.is_gpu() ? found != where : found.is_gpu())
    result = run([&, place = where](const executor& on) { return copy(result, place, on); });
  if (!make.is_valid()) return to_numpy(result);
  const bool must_outlive_stream = where.is_gpu() && !is_in_library_array(result);
  return make(to_dlpack(result, where, must_outlive_stream ? stream_.handle : nullptr, stream_.owner));
}

nb::object call::wrap(const image& result) {
  nb::object samples = wrap(result.samples());
  return is_bare_ ? samples : kinds_function("described")(samples, describe(result.info()));
}

nb::object call::wrap(const lazy& result) {
  lazy_image made{result, std::move(lazy_arrays_), kind()};
  std::ranges::sort(made.arrays);
  made.arrays.erase(std::ranges::unique(made.arrays).begin(), made.arrays.end());
  for (lent_array& each : loans_) made.arrays.push_back(std::make_shared<const lent_array>(std::move(each)));
  return nb::cast(std::move(made));
}

nb::object call::wrap(const table& result) {
  kind_.emplace();
  nb::list columns;
  for (const table on_host = run([&](const executor& on) { return brought_to_host(result, on); });
       const auto& [name, values, nodata] : on_host.columns()) {
    nb::list words;
    const auto* const numbers = std::get_if<array>(&values);
    for (const std::string& word : numbers == nullptr ? result.text(name) : std::vector<std::string>())
      words.append(to_python(word));
    columns.append(nb::make_tuple(to_python(name), numbers != nullptr ? wrap(*numbers) : words,
                                  nodata ? to_python(*nodata) : nb::none()));
  }
  return kinds_function("table_of")(columns);
}

}  // namespace tilewave::python
