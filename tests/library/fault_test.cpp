// Each allocation, copy, launch and wait of a job fails in turn, on simulated GPUs.

#include "support/every_job.hpp"
#include "support/everywhere.hpp"

namespace tilewave::testing {
namespace {

using counters = simulated_gpus::counters;

/// Returns how many calls the job makes.
std::int64_t fail_each_call(simulated_gpus& machine, const named_job& job, const executor& on) {
  const std::vector<std::uint8_t> expected = bytes_of(job.run(on));
  const std::int64_t inputs = machine.total(&counters::in_use);
  std::int64_t number = 0;
  for (bool has_failed = true; has_failed && !::testing::Test::HasFailure(); ++number) {
    SCOPED_TRACE(job.name + ", call " + std::to_string(number));
    machine.fail_call(number);
    try {
      const array result = job.run(on);
      has_failed = machine.has_failed();
      machine.fail_call(-1);
      EXPECT_EQ(bytes_of(result), expected) << "the failure went unnoticed";
    } catch (const error& problem) {
      EXPECT_NE(std::string_view(problem.what()).find("simulated"), std::string_view::npos) << problem.what();
      EXPECT_EQ(machine.total(&counters::in_use), inputs);
      EXPECT_EQ(bytes_of(job.run(on)), expected);
    }
  }
  return number - 1;
}

void fail_every_job(location where, int least_calls) {
  simulated_gpus machine(2);
  const executor on({.device = "gpu", .memory = 200 << 10});
  for (const named_job& job : every_job(32, where)) {
    if (job.name.ends_with("32")) {
      EXPECT_GE(fail_each_call(machine, job, on), least_calls) << job.name;
    }
  }
}

TEST(faults, of_data_that_streams_leave_no_leak_and_a_working_executor) { fail_every_job(location::host(), 4); }

TEST(faults, of_data_on_a_gpu_leave_no_leak_and_a_working_executor) { fail_every_job(location::on_gpu(), 2); }

}  // namespace
}  // namespace tilewave::testing
