#pragma once

#include <tilewave/array.hpp>

#include "engine/context.hpp"
#include "engine/node.hpp"

namespace tilewave::detail {

/// Where a job's result goes: memory or a file.
class sink {
 public:
  sink() = default;
  sink(const sink&) = delete;
  sink& operator=(const sink&) = delete;
  virtual ~sink() = default;

  /// Memory in which kernels should write `region` contiguously: the sink's own where it can be, else a lane buffer.
  virtual std::byte* open(lane& on, const box& region) const = 0;

  /// Takes `region` from contiguous memory of the lane's device, which is free if `open` gave the sink's own.
  virtual void close(lane& on, const box& region, const std::byte* written) const = 0;

  /// Adds what the two take for a box of `extent`.
  virtual void survey_output(const shape& extent, demand& need) const = 0;

  /// The memory that takes all of it, if some does.
  [[nodiscard]] virtual const stored* memory() const { return nullptr; }

  /// That memory, if it is on the host and has just been allocated.
  [[nodiscard]] virtual std::span<std::byte> untouched() const { return {}; }
};

class memory_sink final : public sink {
 public:
  explicit memory_sink(const stored& target, bool is_new = false) : target_(target), is_new_(is_new) {}

  std::byte* open(lane& on, const box& region) const override;
  void close(lane& on, const box& region, const std::byte* written) const override;
  void survey_output(const shape& extent, demand& need) const override;
  [[nodiscard]] const stored* memory() const override { return &target_; }
  [[nodiscard]] std::span<std::byte> untouched() const override;

 private:
  [[nodiscard]] bool is_direct(location worker, const shape& extent) const;

  stored target_;
  bool is_new_;
};

/// Takes runs of flat indices for memory of any shape and strides.
class flat_memory_sink final : public sink {
 public:
  explicit flat_memory_sink(const stored& target);

  std::byte* open(lane& on, const box& region) const override;
  void close(lane& on, const box& region, const std::byte* written) const override;
  void survey_output(const shape& extent, demand& need) const override;

 private:
  stored target_;
  std::optional<memory_sink> as_one_axis_;
};

/// Runs the pass that computes all of `input` into `output`. `label` is added to the pass's name.
void store(context& call, const node& input, const sink& output, const std::string& label = "");
void store(context& call, const node& input, const const_view& output);

/// Likewise, into the part of `output` that starts at `origin`.
void store_at(context& call, const node& input, const sink& output, const shape& origin, const std::string& label = "");

/// A new array, which `fill` is given to write. It ends the call.
template <class Fill>
array filled_array(context& call, dtype type, const shape& lengths, location where, const Fill& fill) {
  array result = call.new_array(type, lengths, where);
  call.allow_enqueueing_for_new_array(where);
  try {
    fill(result);
    call.finish();
  } catch (...) {
    call.abandon();
    throw;
  }
  return result;
}

/// A new array with all of `input`, at `where`.
array evaluate(context& call, const node& input, location where);

/// Where the result of an operation on `input` belongs: on the same GPU, or in ordinary host memory.
location home_of(const node& input);

}  // namespace tilewave::detail
