#pragma once

// How an operation is described, once. The command's parser and help, the Python functions and the reference pages all
// come from the description. docs/architecture.md has an example.

#include <fmt/format.h>

#include <tilewave/lazy.hpp>

#include "graph/operation.hpp"
#include "graph/parameter.hpp"

namespace tilewave::detail {

/// An operation whose options are an `Options`. Unless it says otherwise, it takes one image, gives one with the same
/// shape and meaning, and may need any box of its input.
template <class Options>
class described {
 public:
  explicit described(operation& what) : what_(&what) {
    what.copy_options = [](const void* from) -> std::shared_ptr<void> {
      return from == nullptr ? std::make_shared<Options>() : std::make_shared<Options>(typed(from));
    };
  }

  [[nodiscard]] const operation& get() const { return *what_; }

  /// Its use on these inputs, with options that need no check.
  template <std::same_as<lazy>... Inputs>
  lazy operator()(Options options, const Inputs&... inputs) const {
    return lazy(make_vertex(*what_, std::make_shared<const Options>(std::move(options)), {inputs.vertex()...}));
  }

  // What the user reads.

  described details(std::string text) const { return set(what_->description.details, std::move(text)); }
  described example(std::string recipe) const { return set(what_->description.example, std::move(recipe)); }
  described alias(std::string name) const { return set(what_->description.aliases, std::vector{std::move(name)}); }
  described with_array_form() const { return set(what_->description.has_array_form, true); }
  described keeps_plane() const { return set(what_->description.keeps_plane, true); }
  described changes_quantity() const { return set(what_->description.changes_quantity, true); }

  // What the user gives.

  /// A member of the options. Its type decides the parameter's kind, and its initial value the default.
  template <class T, class Owner>
  described parameter(T Owner::* member, parameter_description parameter) const {
    member_traits<T>::describe(parameter);
    const auto read = [=](const Options& options) { return member_traits<T>::get(options.*member, parameter); };
    return this->parameter(parameter, read, [=](Options& options, const argument_value& given) {
      options.*member = member_traits<T>::set(given, parameter);
    });
  }

  /// One that is not just a member, and names its own kind.
  template <class Get, class Set>
  described parameter(parameter_description parameter, const Get& read, const Set& write) const {
    what_->add_parameter(
        std::move(parameter),
        {[=](const void* options) -> argument_value { return read(typed(options)); },
         [=](void* options, const argument_value& given) { write(*static_cast<Options*>(options), given); }});
    return *this;
  }

  /// A member that may also be given as lengths with a unit.
  /// `T convert(const checker&, const lengths_with_unit&, const image_info&, const Options&)` makes it of those.
  template <class T, class Owner, class Convert>
  described lengths(T Owner::* member, parameter_description parameter, Convert convert) const {
    parameter.takes_unit = true;
    this->parameter(member, parameter);
    return set(what_->parameters.back().convert,
               [=](const checker& check, const lengths_with_unit& given, const image_info& input, const void* options) {
                 return member_traits<T>::get(convert(check, given, input, typed(options)), {});
               });
  }

  /// Text that is absent while it is empty.
  described optional_text(std::string Options::* member, parameter_description parameter) const {
    parameter.kind = parameter_kind::name;
    return this->parameter(
        std::move(parameter),
        [=](const Options& options) {
          return (options.*member).empty() ? argument_value() : argument_value(options.*member);
        },
        [=](Options& options, const argument_value& given) { options.*member = std::get<std::string>(given); });
  }

  /// A parameter that is one more input, unless it is absent or a number.
  template <class T>
  described input(T Options::* member, parameter_description parameter) const {
    what_->operands.emplace_back([=](const void* options) { return operand_in(typed(options).*member); });
    return this->parameter(member, std::move(parameter));
  }

  /// Any number of inputs. `void bind(Options&, const std::vector<std::string>&)` adds those of a pipeline's names.
  template <class Bind>
  described named_inputs(std::vector<named_input> Options::* member, Bind bind) const {
    what_->named_operands = operands_in(member);
    return set(what_->bind_names, [=](void* options, const std::vector<std::string>& names) {
      bind(*static_cast<Options*>(options), names);
    });
  }

  /// A parameter that is given once for each of any number of inputs.
  described repeated_input(std::vector<named_input> Options::* member, parameter_description parameter) const {
    parameter.kind = parameter_kind::image;
    parameter.is_repeated = true;
    what_->named_operands = operands_in(member);
    return this->parameter(
        std::move(parameter), [](const Options&) { return argument_value(); },
        [=](Options& options, const argument_value& given) {
          (options.*member).push_back({"", std::get<operand>(given)});
        });
  }

  /// The kinds of its inputs, if some are not images.
  described takes(std::vector<value_kind> kinds) const { return set(what_->input_kinds, std::move(kinds)); }

  /// Its other inputs are not laid over the first, so they may have any place on the earth.
  described with_unplaced_inputs() const { return set(what_->shares_grid, false); }

  /// An output array gives its type to this parameter, if the caller has not.
  template <class Owner>
  described typed_by_output(std::optional<dtype> Owner::* member) const {
    return set(what_->result_type,
               [=](void* options) -> std::optional<dtype>& { return static_cast<Options*>(options)->*member; });
  }

  /// `void(const checker&, Options&)` refuses options that no input could use. It may also complete them.
  template <class Check>
  described check(Check function) const {
    return set(what_->check,
               [=](const checker& check, void* options) { function(check, *static_cast<Options*>(options)); });
  }

  // What it gives.

  /// `value_info(inference&, const Options&)` refuses inputs that do not fit, and gives the result's shape and meaning.
  template <class Infer>
  described infer(Infer function) const {
    return set(what_->infer,
               [=](inference& in, const void* options) -> value_info { return function(in, typed(options)); });
  }

  described flattens() const { return set(what_->flattens, true); }

  described masks(mask_rule rule) const { return set(what_->masks, rule); }

  /// The result has one axis, and `infer` gives the greatest length that the data can give it.
  described with_open_length() const { return set(what_->has_open_length, true); }

  // How it runs.

  /// `footprint(const vertex&, std::size_t port, const Options&)`
  template <class Needs>
  described needs(Needs function) const {
    return set(what_->needs,
               [=](const vertex& self, std::size_t port) { return function(self, port, typed(self.options.get())); });
  }

  /// Each pixel depends on the same pixel of each input alone.
  described pointwise() const {
    return set(what_->needs, [](const vertex&, std::size_t) { return footprint::same_pixels(); });
  }

  /// `graph_value(const lowering&, const Options&)`. It runs a pass only to fold, or if it needs random access.
  template <class Lower>
  described lower(Lower function) const {
    return set(what_->lower,
               [=](const lowering& in) -> graph_value { return function(in, typed(in.self.options.get())); });
  }

  /// `lazy(const lazy&, const Options&)` writes it as other operations, in place of `infer`, `needs` and `lower`.
  template <class Expand>
  described expands_to(Expand function) const {
    return set(what_->expand, [=](std::span<const vertex_ptr> inputs, const void* options) {
      return function(lazy(inputs[0]), typed(options)).vertex();
    });
  }

  /// `std::optional<lazy>(std::span<const vertex_ptr>, const Options&)` does so for some inputs only. The others get
  /// `infer`, `needs` and `lower`.
  template <class Expand>
  described may_expand_to(const Expand& function) const {
    return set(what_->expand, [=](std::span<const vertex_ptr> inputs, const void* options) {
      const std::optional<lazy> made = function(inputs, typed(options));
      return made ? made->vertex() : nullptr;
    });
  }

 private:
  static const Options& typed(const void* options) { return *static_cast<const Options*>(options); }
  static const operand* operand_in(const operand& member) { return &member; }
  static const operand* operand_in(const std::optional<operand>& member) { return member ? &*member : nullptr; }

  static auto operands_in(std::vector<named_input> Options::* member) {
    return [=](const void* options) -> const std::vector<named_input>& { return typed(options).*member; };
  }

  template <class Field, class Value>
  described set(Field& field, Value&& given) const {
    field = std::forward<Value>(given);
    return *this;
  }

  operation* what_;
};

/// False while a length depends on the data. `infer` is called again once it is known, and can then compare shapes.
inline bool knows_lengths(const inference& in) {
  return std::ranges::none_of(in.inputs, [](const vertex_ptr& input) { return input->has_open_length; });
}

/// Starts the description of a step, from its public declaration. Keep the result in a constant at namespace scope.
template <class Options>
described<Options> describe(const step<Options>& declared, step_family family, std::string summary) {
  const std::string name(declared.name);
  return described<Options>(
      add_operation({.name = name, .family = family, .summary = std::move(summary), .example = name}, true));
}

/// Likewise for a step that gives a table.
template <class Options>
described<Options> describe(const table_step<Options>& declared, step_family family, std::string summary) {
  const std::string name(declared.name);
  return described<Options>(add_operation(
      {.name = name, .family = family, .summary = std::move(summary), .example = name, .gives_table = true}, true));
}

/// Likewise for an operation that only other operations use. `name` is the one that its errors have.
template <class Options>
described<Options> describe_part(std::string name) {
  return described<Options>(add_operation({.name = std::move(name)}, false));
}

}  // namespace tilewave::detail
