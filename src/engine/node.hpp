#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/demand.hpp"
#include "engine/lane.hpp"

namespace tilewave::detail {

/// A box of elements on a lane's device.
struct window {
  const std::byte* data = nullptr;
  shape strides;  ///< In bytes, and multiples of the element's size.
};

/// A box as contiguous rows.
struct spaced_rows {
  const std::byte* data = nullptr;
  i64 gap = 0;  ///< Bytes from the end of one to the start of the next.
};

/// A GPU packs shorter rows before it works on them, since each would leave most of a warp idle.
inline constexpr i64 shortest_spaced_row = kib;

/// The gap between the rows of a box of `memory`, if a kernel on `worker` can use them where they lie.
std::optional<i64> usable_gap(const stored* memory, location worker, const shape& extent, int outer_axes);

/// The strides of rows, counted by the first `outer_axes` axes, with `gap` bytes after each.
shape spaced_strides(const shape& extent, i64 element_size, int outer_axes, i64 gap);

/// The steps of a pass, as `--explain` lists them. Several nodes may add theirs, and a shared step comes only once.
struct step_names {
  std::string text;
  std::vector<const shared_part*> named_parts;

  void add(std::string_view name);
};

/// An array whose boxes are computed on demand, from memory, a file or other nodes.
///
/// A job pulls each chunk through its tree of nodes on one lane, so what lies between two nodes is only ever a chunk.
/// One that runs kernels on its inputs derives from `kernel_node`, which makes `survey` and `compute` of one statement.
class node {
 public:
  node(dtype type, const shape& lengths) : type_(type), shape_(lengths) {}
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  virtual ~node() = default;

  [[nodiscard]] dtype type() const { return type_; }
  [[nodiscard]] const shape& lengths() const { return shape_; }
  [[nodiscard]] int rank() const { return shape_.rank(); }
  [[nodiscard]] i64 count() const { return shape_.count(); }
  [[nodiscard]] i64 bytes_in(const shape& extent) const { return extent.count() * size_of(type_); }

  /// Enqueues the work that writes `region`, which is not empty, contiguously to `into`.
  virtual void compute(lane& on, const box& region, std::byte* into) const = 0;

  /// If it is not zero, `compute_rows` can leave gaps between the rows that this many leading axes count.
  [[nodiscard]] virtual int axes_before_gaps(location /*worker*/) const { return 0; }
  virtual void compute_rows(lane& on, const box& region, std::byte* into, i64 /*gap*/) const {
    compute(on, region, into);
  }

  /// Adds what `compute` takes for a box of `extent`, at most.
  virtual void survey(const shape& extent, demand& need) const = 0;

  /// Adds the steps that it stands for, after those of its inputs. Plain data has none.
  virtual void name_steps(step_names& /*names*/) const {}
  [[nodiscard]] std::string label() const;

  /// The memory that holds all of it, if some does.
  [[nodiscard]] virtual const stored* memory() const { return nullptr; }

  /// The same elements under other lengths, if it reads their boxes as quickly as its own.
  [[nodiscard]] virtual std::shared_ptr<const node> with_lengths(const shape& /*lengths*/) const { return nullptr; }

  /// `region` with at least its last `dense_axes` axes contiguous: in place where it can be, else in a lane buffer.
  virtual window expose(lane& on, const box& region, int dense_axes) const;
  virtual void survey_expose(const shape& extent, int dense_axes, demand& need) const;

  /// `region`, contiguous.
  const std::byte* fetch(lane& on, const box& region) const { return expose(on, region, max_rank).data; }
  void survey_fetch(const shape& extent, demand& need) const { survey_expose(extent, max_rank, need); }

  /// `region` as the rows that its first `outer_axes` axes count. A core packs them, into its cache.
  spaced_rows fetch_rows(lane& on, const box& region, int outer_axes) const;
  void survey_fetch_rows(const shape& extent, int outer_axes, demand& need) const;

  /// The demand of all of it on the CPU, which tells what lies upstream.
  [[nodiscard]] demand survey_whole() const;

 private:
  [[nodiscard]] bool is_usable_in_place(location worker, const shape& extent, int dense_axes) const;
  [[nodiscard]] std::optional<i64> gap_to_read(location worker, const shape& extent, int outer_axes) const;

  dtype type_;
  shape shape_;
};

using node_ptr = std::shared_ptr<const node>;

/// Existing memory, kept alive by `owner` if that is not null.
node_ptr memory_node(const stored& source, std::shared_ptr<void> owner = nullptr);

/// The caller's array. Other libraries take any byte but 0 for true, so booleans come out of it as 0 and 1.
node_ptr memory_node(const const_view& source);

/// The elements of `input` in C order under another shape.
node_ptr reshaped(const node_ptr& input, const shape& lengths);
inline node_ptr flattened(const node_ptr& input) { return reshaped(input, {input->count()}); }

/// Joins the labels that are not empty with commas.
std::string join_labels(const std::string& first, const std::string& second);

}  // namespace tilewave::detail
