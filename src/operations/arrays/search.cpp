#include <tilewave/search.hpp>

#include <algorithm>
#include <mutex>

#include "core/check.hpp"
#include "engine/kernel_node.hpp"
#include "engine/sink.hpp"
#include "kernels/search.hpp"
#include "operations/arrays/scan.hpp"
#include "operations/arrays/sequence.hpp"
#include "operations/reduce/reduce.hpp"

namespace tilewave {

using namespace detail;

namespace detail {

struct range_tables {
  array totals;
  array stretches;  ///< For floats.
};

}  // namespace detail

struct search_tree::state {
  tree_layout layout;
  array nodes;  ///< Of keys, as one axis.
  location where;

  std::mutex mutex;
  range_tables tables;  ///< For range sums; made by the first.
};

namespace {

using tree_state = search_tree::state;

/// Every level has room for at least one entry of all ones, which no query passes.
tree_layout layout_for(dtype type, i64 count) {
  tree_layout layout{.type = type, .count = count};
  for (i64 nodes = count / layout.fan_out() + 1;; nodes = divide_up(nodes, layout.fan_out())) {
    layout.starts[layout.levels + 1] = layout.starts[layout.levels] + nodes;
    ++layout.levels;
    if (nodes == 1) return layout;
  }
}

dtype key_type(const tree_layout& layout) { return layout.key_bytes() == 8 ? dtype::u64 : dtype::u32; }

struct keys_supplies {
  const std::byte* values = nullptr;  ///< From the one before the first, whose order is checked too.
  u64* fault_code = nullptr;
};

/// Values as keys, or keys as values.
class keys_node final : public kernel_node<keys_supplies> {
 public:
  keys_node(context& call, node_ptr input, const tree_layout& layout, bool to_values)
      : kernel_node(to_values ? layout.type : key_type(layout), {layout.count}),
        call_(call),
        input_(std::move(input)),
        kernel_{layout.type, to_values} {}

  void name_steps(step_names& names) const override { names.add("keys"); }

 private:
  [[nodiscard]] keys_supplies state_needs(needs need, const box& region) const override {
    return {need.read(*input_, need.within({{region.origin[0] - 1}, {region.count() + 1}}, lengths())),
            need.zeros<u64>(kernel_.to_values ? 0 : 1)};
  }

  void run(lane& on, const box& region, const keys_supplies& given, target_rows into) const override {
    tree_keys_kernel kernel = kernel_;
    kernel.first = region.origin[0];
    kernel.count = region.count();
    kernel.input = given.values + (kernel.first > 0 ? size_of(input_->type()) : 0);
    kernel.output = into.data;
    kernel.fault_code = given.fault_code;
    on.launch(kernel);
    if (!kernel.to_values) call_.report_fault(on, "search_tree", kernel.fault_code);
  }

  context& call_;
  node_ptr input_;
  tree_keys_kernel kernel_;
};

/// A node that reads all of a tree at random, which must therefore be on the device that runs it.
template <class Supplies>
class tree_node : public kernel_node<Supplies> {
 public:
  tree_node(context& call, const tree_state& tree, const range_tables& tables, dtype type, const shape& lengths)
      : kernel_node<Supplies>(type, lengths),
        call_(call),
        layout_(tree.layout),
        nodes_{tree.nodes, tree.where},
        totals_{tables.totals, tree.where},
        stretches_{tables.stretches, tree.where} {
    const std::vector<int> gpus = call.choose_gpus({});
    if (tree.where.is_gpu() || gpus.empty() || call.reserve(bytes(), location::on_gpu(gpus[0]))) return;
    call.note("the search tree is larger than the GPU's budget, so the CPU searches it.");
    host_only_ = true;
  }

 protected:
  void advise_planner(const shape& /*extent*/, demand& need) const override {
    if (nodes_.where.is_gpu()) need.touch(nodes_, 0);
    if (need.worker.is_gpu() && need.worker != nodes_.where) need.memory.tables = std::max(need.memory.tables, bytes());
    need.data.needs_cpu |= host_only_;
  }

  context& call_;
  tree_layout layout_;
  stored nodes_;
  stored totals_;
  stored stretches_;

 private:
  [[nodiscard]] i64 bytes() const {
    return layout_.starts[layout_.levels] * node_bytes +
           (totals_.elements.size() + stretches_.elements.size()) * size_of(dtype::u64);
  }

  bool host_only_ = false;
};

struct query_supplies {
  const std::byte* queries = nullptr;

  /// Room to bring queries of another type to that of the keys.
  std::byte* values = nullptr;
  query_fit* fits = nullptr;
};

class search_node final : public tree_node<query_supplies> {
 public:
  search_node(context& call, const tree_state& tree, const const_view& queries, bool tests_presence)
      : tree_node(call, tree, {}, tests_presence ? dtype::boolean : dtype::i64, queries.shape()),
        queries_(memory_node(queries)) {}

  void name_steps(step_names& names) const override {
    names.add(type() == dtype::boolean ? "contains" : "lower_bound");
  }

 private:
  [[nodiscard]] query_supplies state_needs(needs need, const box& region) const override {
    const i64 converted = queries_->type() != layout_.type ? region.count() : 0;
    return {need.read(*queries_, region), need.scratch(converted * size_of(layout_.type)),
            need.scratch<query_fit>(converted)};
  }

  void run(lane& on, const box& region, const query_supplies& given, target_rows into) const override {
    const i64 count = region.count();
    search_kernel kernel{layout_, on.table(nodes_), given.queries, count, type() == dtype::boolean, into.data};
    if (given.values != nullptr) {
      on.launch(fit_queries_kernel{queries_->type(), layout_.type, given.queries, count, given.values, given.fits});
      kernel.queries = given.values;
      kernel.fits = given.fits;
    }
    on.launch(kernel);
  }

  node_ptr queries_;
};

/// The sums between two nodes of positions or, given none, the first of the tables that is missing.
class range_sum_node final : public tree_node<range_sum_kernel> {
 public:
  range_sum_node(context& call, const tree_state& tree, const range_tables& tables, i64 words)
      : tree_node(call, tree, tables, dtype::u64, {words}) {}

  range_sum_node(context& call, const tree_state& tree, const range_tables& tables, node_ptr firsts, node_ptr lasts)
      : tree_node(call, tree, tables, result_type(statistic::sum, tree.layout.type), firsts->lengths()),
        firsts_(std::move(firsts)),
        lasts_(std::move(lasts)) {}

  void name_steps(step_names& names) const override { names.add("range_sum"); }

 private:
  [[nodiscard]] range_sum_kernel state_needs(needs need, const box& region) const override {
    range_sum_kernel kernel{.layout = layout_, .count = region.count()};
    if (!firsts_) return kernel;
    kernel.firsts = reinterpret_cast<const i64*>(need.read(*firsts_, region));
    kernel.lasts = reinterpret_cast<const i64*>(need.read(*lasts_, region));
    kernel.fault_code = need.zeros<u64>(1);
    return kernel;
  }

  void run(lane& on, const box& region, const range_sum_kernel& given, target_rows into) const override {
    range_sum_kernel kernel = given;
    kernel.tree = on.table(nodes_);
    kernel.output = into.data;
    kernel.first_index = flat_index(region.origin, lengths());
    if (totals_.elements.size() > 0) kernel.totals = reinterpret_cast<const u64*>(on.table(totals_));
    if (stretches_.elements.size() > 0) kernel.stretches = reinterpret_cast<const u64*>(on.table(stretches_));
    on.launch(kernel);
    if (firsts_) call_.report_fault(on, "range_sum", kernel.fault_code);
  }

  void advise_planner(const shape& extent, demand& need) const override {
    need.access.prefers_tiles = false;
    tree_node::advise_planner(extent, need);
  }

  node_ptr firsts_;
  node_ptr lasts_;
};

location home_for(context& call, const node& keys, i64 bytes) {
  const std::vector<int> gpus = call.choose_gpus(keys.survey_whole());
  if (gpus.empty()) return location::host();
  const location where = location::on_gpu(gpus[0]);
  return home_of(keys) == where || call.reserve(bytes, where) ? where : location::host();
}

void build(context& call, const node_ptr& values, const tree_state& tree) {
  const tree_layout& layout = tree.layout;
  const i64 fan_out = layout.fan_out();
  const auto part = [&](i64 first, i64 count, i64 step = 1) { return tree.nodes.sliced(0, first, count, step); };
  store(call, keys_node(call, values, layout, false), part(0, layout.count));
  const i64 rest = tree.nodes.size() - layout.count;
  store(call, *constant(tree.nodes.type(), rest, highest_of(tree.nodes.type())), part(layout.count, rest));
  for (int level = 1; level < layout.levels; ++level) {
    const i64 below = layout.starts[level] - layout.starts[level - 1];
    store(call, *memory_node(part((layout.starts[level - 1] + 1) * fan_out - 1, below, fan_out)),
          part(layout.starts[level] * fan_out, below));
  }
}

node_ptr values_of(context& call, const tree_state& tree) {
  return std::make_shared<keys_node>(call, memory_node(tree.nodes.sliced(0, 0, tree.layout.count)), tree.layout, true);
}

range_tables tables_of(tree_state& tree, const executor& on) {
  const std::scoped_lock lock(tree.mutex);
  if (tree.tables.totals.size() > 0) return tree.tables;
  context call(on);
  range_tables made;
  const node_ptr own =
      std::make_shared<range_sum_node>(call, tree, made, range_sum_kernel::limbs * tree.layout.starts[1]);
  made.totals = evaluate(call, *scanned(call, own, {.exclusive = true, .dtype = dtype::u64}), tree.where);
  if (is_float(tree.layout.type)) {
    context next(on);
    made.stretches =
        evaluate(next, range_sum_node(next, tree, made, range_sum_kernel{tree.layout}.stretch_words()), tree.where);
  }
  return tree.tables = made;
}

node_ptr range_sums(context& call, tree_state& tree, const const_view& lows, const const_view& highs,
                    const executor& on) {
  checker("range_sum").has_shape("the highs", highs, lows.shape());
  return std::make_shared<range_sum_node>(call, tree, tables_of(tree, on),
                                          std::make_shared<search_node>(call, tree, lows, false),
                                          std::make_shared<search_node>(call, tree, highs, false));
}

void answer_into(context& call, const node& answers, std::initializer_list<const_view> queries, const view& output) {
  const std::string name = answers.label();
  const checker check(name);
  check.output(output, answers.type(), answers.lengths());
  for (const const_view& given : queries) check.disjoint("the queries", given, output);
  call.allow_enqueueing();
  store(call, answers, output);
  call.finish();
}

}  // namespace

search_tree::search_tree(const const_view& keys, const executor& on) : state_(std::make_shared<state>()) {
  const tree_layout& layout = state_->layout = layout_for(keys.type(), keys.size());
  context call(on);
  const node_ptr values = flattened(memory_node(keys));
  state_->where = home_for(call, *values, layout.starts[layout.levels] * node_bytes);
  state_->nodes = call.new_array(key_type(layout), {layout.starts[layout.levels] * layout.fan_out()}, state_->where);
  build(call, values, *state_);
  call.finish();
}

std::int64_t search_tree::size() const { return state_->layout.count; }
dtype search_tree::type() const { return state_->layout.type; }

array search_tree::lower_bound(const const_view& queries, const executor& on) const {
  context call(on);
  return evaluate(call, search_node(call, *state_, queries, false), home_of(*memory_node(queries)));
}

void search_tree::lower_bound(const const_view& queries, const view& output, const executor& on) const {
  context call(on);
  answer_into(call, search_node(call, *state_, queries, false), {queries}, output);
}

array search_tree::contains(const const_view& queries, const executor& on) const {
  context call(on);
  return evaluate(call, search_node(call, *state_, queries, true), home_of(*memory_node(queries)));
}

void search_tree::contains(const const_view& queries, const view& output, const executor& on) const {
  context call(on);
  answer_into(call, search_node(call, *state_, queries, true), {queries}, output);
}

array search_tree::keys(const executor& on) const {
  context call(on);
  return evaluate(call, *values_of(call, *state_), state_->where);
}

scalar search_tree::sum(const executor& on) const {
  context call(on);
  return gather_for(call, values_of(call, *state_), statistic::sum, {.name = "sum", .length = size()})
      .on_host(call)
      .sum(0);
}

array search_tree::range_sum(const const_view& lows, const const_view& highs, const executor& on) const {
  context call(on);
  return evaluate(call, *range_sums(call, *state_, lows, highs, on), home_of(*memory_node(lows)));
}

void search_tree::range_sum(const const_view& lows, const const_view& highs, const view& output,
                            const executor& on) const {
  context call(on);
  answer_into(call, *range_sums(call, *state_, lows, highs, on), {lows, highs}, output);
}

}  // namespace tilewave
