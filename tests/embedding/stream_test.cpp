// The caller's stream, allocator and timer, on a simulated GPU.

#include <thread>

#include "embedding/forms.hpp"
#include "engine/executor.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

TEST(callers_stream, no_form_that_writes_into_gpu_arrays_waits) {
  const form_inputs on_host(location::host(), 1);
  simulated_gpus machine(1);
  const form_inputs on_gpu(location::on_gpu(), 1);
  for (const form& each : enqueueing_forms()) {
    SCOPED_TRACE(each.name);
    const array output(each.type, each.lengths, location::on_gpu());
    const executor on({.memory = each.memory, .stream = machine.make_stream()});
    const std::int64_t waits = machine.waits();
    each.run(on_gpu, output, on);
    EXPECT_EQ(machine.waits(), waits);
    on.wait();
    EXPECT_EQ(bytes_of(output), each.expected(on_host));
  }
}

TEST(callers_stream, a_call_does_not_wait_for_a_new_array_that_is_made_on_it) {
  simulated_gpus machine(1);
  const array counts = copy(std::vector{3, -1, 2}, location::on_gpu());
  const array room(dtype::i64, {4}, location::on_gpu());
  const executor on({.stream = machine.make_stream()});
  executor::state::of(on).array_on_stream = [&](dtype type, const shape& lengths, int) {
    return array(view(room.data(), type, lengths), room.owner());
  };
  const std::int64_t waits = machine.waits();
  const array doubled = multiply(counts, 2, arithmetic_options{}, on);
  EXPECT_EQ(machine.waits(), waits);
  EXPECT_EQ(doubled.data(), room.data());
  on.wait();
  EXPECT_EQ(values_of(doubled), (numbers{6, -2, 4}));
}

/// Lends the simulated GPU's own memory, and keeps what comes back, as a pool would.
class counting_pool {
 public:
  gpu_allocator allocator() {
    return {[this](std::size_t bytes, int gpu, void*) {
              const std::scoped_lock lock(mutex_);
              const auto size = static_cast<std::int64_t>(bytes);
              void* const memory = made_.emplace_back(dtype::u8, shape{size}, location::on_gpu(gpu)).data();
              total_bytes += size;
              lent[memory] = bytes;
              return memory;
            },
            [this](void* memory, std::size_t bytes, int, void* stream) {
              const std::scoped_lock lock(mutex_);
              EXPECT_EQ(lent[memory], bytes);
              lent.erase(memory);
              last_stream = stream;
            }};
  }

  std::map<void*, std::size_t> lent;
  std::int64_t total_bytes = 0;
  void* last_stream = nullptr;

 private:
  std::mutex mutex_;
  std::vector<array> made_;
};

TEST(callers_allocator, gives_all_working_memory_and_gets_it_back) {
  const form_inputs on_host(location::host(), 2);
  for (const location where : {location::on_gpu(), location::host()}) {
    simulated_gpus machine(1);
    const form_inputs inputs(where, 2);
    for (const form& each : enqueueing_forms()) {
      SCOPED_TRACE(each.name);
      const array output(each.type, each.lengths, where);
      const std::int64_t before = machine.of(0).peak = machine.of(0).in_use.load();
      counting_pool pool;
      each.run(inputs, output, executor({.device = "gpu", .memory = each.memory, .allocator = pool.allocator()}));
      EXPECT_EQ(machine.of(0).peak, before + pool.total_bytes);
      EXPECT_TRUE(pool.lent.empty());
      EXPECT_EQ(bytes_of(output), each.expected(on_host));
    }
  }
}

TEST(callers_allocator, gives_new_arrays_which_may_outlive_the_executor) {
  simulated_gpus machine(1);
  const array values = copy(make_array(dtype::i32, {2, 0, 1}), location::on_gpu());
  void* const stream = machine.make_stream();
  const std::vector<std::function<array(const executor&)>> makers{
      [&](const executor& on) { return scan(values, {}, on); },
      [&](const executor& on) { return select(values, {.gt = 0}, on); },
      [&](const executor& on) { return invert_permutation(values, on); },
      [&](const executor& on) { return copy(std::vector{1, 2}, location::on_gpu(), on); }};
  for (const auto& make : makers) {
    counting_pool pool;
    array result = make(executor({.stream = stream, .allocator = pool.allocator()}));
    EXPECT_EQ(pool.lent.size(), 1U);
    EXPECT_TRUE(pool.lent.contains(result.data()));
    pool.last_stream = nullptr;
    result = {};
    EXPECT_TRUE(pool.lent.empty());
    EXPECT_EQ(pool.last_stream, stream);
  }
}

TEST(callers_allocator, a_failure_is_a_clear_error) {
  const simulated_gpus machine(1);
  const array values = copy(std::vector{1, 2, 3}, location::on_gpu());
  int returned = 0;
  const auto sum_with = [&](const decltype(gpu_allocator::allocate)& allocate) {
    sum(values, {}, executor({.allocator = {allocate, [&](void*, std::size_t, int, void*) { ++returned; }}}));
  };
  EXPECT_TRUE(refuses<out_of_memory>("the allocator has no room", [&] { sum_with([](auto...) { return nullptr; }); }));
  EXPECT_TRUE(refuses<out_of_memory>(
      "(pool is full)", [&] { sum_with([](auto...) -> void* { throw std::runtime_error("pool is full"); }); }));
  EXPECT_EQ(returned, 0);
  EXPECT_TRUE(refuses("not aligned", [&] { sum_with([&](auto...) { return values.sliced(0, 1, 1).data(); }); }));
  EXPECT_EQ(returned, 1);
  EXPECT_TRUE(refuses("Set both", [&] { sum_with(nullptr); }));
}

TEST(timers, count_from_their_start_and_wait_only_when_read) {
  simulated_gpus machine(1);
  const timer by_clock;
  const timer on_stream(executor({.stream = machine.make_stream()}));
  EXPECT_EQ(machine.waits(), 0);
  const double first = on_stream.seconds();
  EXPECT_EQ(machine.waits(), 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_GE(on_stream.seconds(), first + 0.005);
  EXPECT_GE(by_clock.seconds(), first + 0.005);
}

}  // namespace
}  // namespace tilewave::testing
