// When `auto` starts CUDA for data on the host.

#include <fstream>
#include <thread>

#include "engine/context.hpp"
#include "engine/gpu_gain.hpp"
#include "support/child.hpp"
#include "support/everywhere.hpp"
#include "support/scratch_folder.hpp"

namespace tilewave::testing {
namespace {

TEST(auto_device, starts_cuda_if_all_passes_of_a_job_together_repay_that) {
  in_child([] {
    const scratch_folder folder;
    const array pixels(dtype::u16, {2048, 2048});
    fill(pixels, 1);
    write(pixels, folder.path() / "in.npy");
    simulated_gpus machine(1);
    machine.stay_unstarted();
    // Each of these medians takes one core a tenth of a second.
    const auto medians_on_gpu = [&](int medians) {
      pipeline steps;
      for (int i = 0; i < medians; ++i) steps.median_filter({{11}}).stretch();
      int count = 0;
      const auto on_pass = [&](const pass_report& pass) {
        count += pass.name.find("median") != std::string::npos && pass.device != "cpu" ? 1 : 0;
      };
      steps.run(folder.path() / "in.npy", folder.path() / "out.npy", {.dry_run = true},
                executor({.device = "auto", .memory = 1 << 30, .threads = 1, .on_pass = on_pass}));
      return count;
    };
    EXPECT_EQ(medians_on_gpu(3), 0);
    EXPECT_EQ(medians_on_gpu(12), 12);
    return ::testing::AssertionSuccess();
  });
}

TEST(auto_device, gives_a_large_file_to_a_gpu_for_filters_but_not_for_a_stretch) {
  in_child([] {
    const scratch_folder folder;
    const std::filesystem::path path = folder.path() / "in.pgm";
    std::ofstream(path) << "P5 32768 65536 65535\n";
    std::filesystem::resize_file(path, file_size(path) + (std::int64_t{4} << 30));
    simulated_gpus machine(1);
    machine.stay_unstarted();
    const auto first_device = [&](std::string_view recipe) {
      std::vector<std::string> devices;
      const auto on_pass = [&](const pass_report& pass) { devices.push_back(pass.device); };
      parse_recipe(recipe).run(path, folder.path() / "out.npy", {.dry_run = true},
                               executor({.device = "auto", .memory = 32LL << 30, .threads = 16, .on_pass = on_pass}));
      return devices.at(0);
    };
    EXPECT_EQ(first_device("stretch --dtype u8"), "cpu");
    EXPECT_EQ(first_device("median-filter --size 3 tophat --size 31 gaussian --sigma 2 threshold otsu"), "gpu:0");
    return ::testing::AssertionSuccess();
  });
}

TEST(auto_device, starts_cuda_once_many_calls_would_have_repaid_that) {
  in_child([] {
    simulated_gpus machine(1);
    machine.stay_unstarted();
    constexpr double time = 0.4 * detail::cuda_start_time;
    const detail::job pass{.name = "pass",
                           .domain = {1},
                           .survey = [&](const shape&, detail::demand& need) { need.effort.arithmetic += time; },
                           .work =
                               [&](detail::lane&, const detail::box&) {
                                 std::this_thread::sleep_for(std::chrono::duration<double, std::nano>(time));
                               }};
    std::vector<std::string> devices;
    const executor on(
        {.device = "auto", .threads = 1, .on_pass = [&](const pass_report& done) { devices.push_back(done.device); }});
    for (int call = 0; call < 3; ++call) detail::context(on).run(pass);
    EXPECT_EQ(devices, (std::vector<std::string>{"cpu", "cpu", "gpu:0"}));
    return ::testing::AssertionSuccess();
  });
}

}  // namespace
}  // namespace tilewave::testing
