#pragma once

#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <tilewave/pipeline.hpp>
#include <tilewave/reduce.hpp>

#include "interchange.hpp"
#include "session.hpp"

namespace tilewave::python {

/// What results look like: the first array's library and place.
struct result_kind {
  nb::object wrap;  ///< Takes an object with `__dlpack__`. Null for NumPy.
  location where;
};

/// Someone's array, whose elements stay at `data` while this lives. Its end needs the GIL.
struct lent_array {
  nb::object array;
  std::shared_ptr<void> loan;
  const void* data = nullptr;
};

/// What a `tilewave.Lazy` holds: a graph, and the arrays that it reads.
struct lazy_image {
  lazy value;
  std::vector<std::shared_ptr<const lent_array>> arrays;
  result_kind kind;
};

/// One call from Python: its arguments, the arrays that it has borrowed, and the stream that they share.
class call : public arguments {
 public:
  call(std::string_view operation, nb::handle dictionary) : arguments(operation, dictionary) {}

  /// An argument of this call or of one of its steps, as an array.
  const_view input(arguments& given, std::string_view name);
  const_view input(std::string_view name) { return input(*this, name); }
  std::optional<const_view> optional_input(std::string_view name) {
    return find(name) ? std::optional(input(name)) : std::nullopt;
  }
  array borrowed_array(arguments& given, std::string_view name) {
    return {take(given, name, given.require(name), false), nullptr};
  }

  /// Likewise with its meaning: what a `tilewave.Image` says of itself, and then this call's options.
  image_view image_input(std::string_view name);
  [[nodiscard]] bool has_bare_input() const { return is_bare_; }  ///< After `image_input`.

  /// A `tilewave.Lazy`. Whatever this call runs is ordered after the streams of its arrays.
  const lazy_image& lazy_input(nb::handle value);

  /// A path, a string "@name", an image or a bare array, which the library may read at once.
  operand image_operand(arguments& given, std::string_view name);

  /// One of those or a number, without waiting.
  operand operand_input(arguments& given, std::string_view name);

  /// From now on, `source_of` finds the Python object behind an operand. Such operands claim to own their elements, so
  /// the call must compute nothing with them.
  void trace_operands() { traces_operands_ = true; }
  static nb::object source_of(const operand& traced);

  /// Whether the argument is a `tilewave.Image`, or this call has an option that only an image can use.
  bool is_image(std::string_view name);

  /// "out", or one of its parts.
  view output(nb::handle value);

  /// "out", if it is given.
  std::optional<view> output();

  /// "out" as a tuple of two arrays, if it is given.
  std::optional<std::pair<view, view>> two_outputs();

  /// For a call that uses memory which outlives it and knows no stream. It waits under `no_wait` too.
  void insist_on_waiting() { must_wait_ = true; }

  /// Returns what `work` gives for the executor: see `run_released`.
  template <class Work>
  auto run(const Work& work) {
    std::optional<std::invoke_result_t<Work, const executor&>> result;
    write([&](const executor& on) { result.emplace(work(on)); });
    return *std::move(result);
  }

  /// Runs `work`, and returns "out" or None.
  nb::object write(const std::function<void(const executor&)>& work);

  /// Runs `work(on, out)` and returns "out" if that is given, and else returns what `work(on)` makes.
  template <class Work>
  nb::object produce(const Work& work) {
    if (const std::optional<view> out = output()) return write([&](const executor& on) { work(on, *out); });
    return wrap(run([&](const executor& on) { return work(on); }));
  }

  /// Like `produce`. An "out" that is a `tilewave.Image` takes on the result's meaning.
  nb::object apply(const pipeline& chain, const image_view& input, const write_options& saving = {});

  nb::object wrap(array result);

  /// The result is a `tilewave.Image` if the input was one, or a file.
  nb::object wrap(const image& result);

  /// A `lazy_image` that keeps all of this call's arrays.
  nb::object wrap(const lazy& result);

  /// A `tilewave.Table`, whose columns are NumPy's.
  nb::object wrap(const table& result);

  [[nodiscard]] result_kind kind() const { return kind_.value_or(result_kind{}); }
  void set_kind(result_kind kind) { kind_ = std::move(kind); }

 private:
  view take(const arguments& given, std::string_view name, nb::handle value, bool writable);
  operand file_or_array(arguments& given, std::string_view name);

  std::vector<lent_array> loans_;
  std::vector<std::shared_ptr<const lent_array>> lazy_arrays_;
  std::optional<result_kind> kind_;
  nb::object out_ = nb::none();
  bool is_bare_ = false;
  bool traces_operands_ = false;
  bool has_gpu_array_ = false;
  bool must_wait_ = false;
  library_stream stream_;
};

reduce_options read_reduce_options(arguments& given);
std::optional<int> read_axis(arguments& given);
scan_options read_scan_options(arguments& given);
image_options read_file_options(arguments& given);
write_options read_write_options(arguments& given);

/// For an array that cannot say that a mask's pixels are missing. They must not pass for foreground.
lazy for_bare_array(const lazy& image);

/// A function of the module. It takes keywords alone.
struct binding {
  const char* name;
  nb::object (*body)(call&);
};

std::span<const binding> array_bindings();
std::span<const binding> ordering_bindings();
std::span<const binding> file_bindings();
std::span<const binding> meaning_bindings();
std::span<const binding> pipeline_bindings();
std::span<const binding> lazy_bindings();
std::span<const binding> foreign_bindings();
std::span<const binding> partial_bindings();
std::span<const binding> cluster_bindings(nb::module_& module);
void bind_search_tree(nb::module_& module);

/// Whether `value` is a Python or NumPy number.
bool is_number(nb::handle value);
bool is_path(nb::handle value);
bool is_lazy(nb::handle value);

/// Which arguments send a call through `tilewave._adapters` first. Guests are masked arrays, xarray's and
/// lazy images.
enum class adapting : std::uint8_t { nothing, guests, guests_and_images };

bool needs_adapting(const nb::dict& given, adapting what);

}  // namespace tilewave::python
