#include <cstdlib>

#include "cli/pictures.hpp"
#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

namespace fs = std::filesystem;

using devices = command_test;

/// A command that sees no GPU, whatever the machine has.
const std::string without_gpu = "CUDA_VISIBLE_DEVICES= \"$TILEWAVE_COMMAND\" ";

TEST_F(devices, lists_the_cpu_and_says_why_there_is_no_gpu) {
  const std::string text = output_of("TILEWAVE_DEVICE=gpu " + without_gpu + "devices");
  EXPECT_TRUE(holds(text, "\ncpu  "));
  EXPECT_TRUE(holds(text, "\nNo GPU: "));
  const std::string json = output_of(without_gpu + "devices --json");
  EXPECT_TRUE(json.starts_with("[\n  {\"id\": \"cpu\", \"name\": ") && json.ends_with("}\n]\n")) << json;
}

TEST_F(devices, asking_for_a_gpu_that_is_not_there_is_a_failure) {
  write("in.pgm", dim());
  expect_refusal(without_gpu + "run in.pgm out.pgm stretch --device gpu", 1, {"GPU"});
  expect_refusal(without_gpu + "run . out stretch --device gpu", 1, {"GPU"});
  expect_refusal("TILEWAVE_DEVICE=gpu " + without_gpu + "stats in.pgm", 1, {"GPU"});
  expect_refusal("tilewave run in.pgm out.pgm stretch --device gpu:999", 1, {"GPU"});
  EXPECT_EQ(output_of(without_gpu + "run in.pgm - stretch --device auto"), stretched());
}

class same_bytes : public command_test {
 protected:
  /// Expects each file to give with `options` what it gives on the CPU with the default memory.
  void compare(const names& inputs, const std::string& options) {
    for (const std::string& input : inputs) {
      for (const std::string& job :
           {"run " + input + " - stretch", "run " + input + " - --format npy stretch --dtype f32 --per-channel",
            "stats " + input + " --json"}) {
        const std::string expected = output_of("tilewave --device cpu " + job);
        EXPECT_FALSE(expected.empty()) << job;
        EXPECT_TRUE(output_of("tilewave " + options + ' ' + job) == expected) << options << ' ' << job;
      }
    }
  }

  /// The shared samples, where they are, and always a generated picture.
  names inputs() {
    write("noise.pgm", noise(1531, 997));
    names all{"noise.pgm"};
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator("../shared/samples", absent)) {
      const fs::path extension = entry.path().extension();
      if (extension == ".png" || extension == ".jpg" || extension == ".tif")
        all.push_back(shell_word(fs::absolute(entry)));
    }
    if (absent) std::puts("../shared/samples is absent, so only a generated picture is compared.");
    return all;
  }
};

TEST_F(same_bytes, in_a_small_budget) { compare(inputs(), "--device cpu --memory 1M"); }

TEST_F(same_bytes, on_one_thread) { compare(inputs(), "--device cpu --threads 1"); }

TEST_F(same_bytes, on_the_gpu) {
  if (!has_gpu()) {
    const char* const required = std::getenv("TILEWAVE_REQUIRE_GPU");
    ASSERT_FALSE(required != nullptr && std::string_view(required) == "1") << output_of("tilewave devices");
    GTEST_SKIP() << "there is no GPU";
  }
  const names all = inputs();
  EXPECT_TRUE(holds(output_of("tilewave run noise.pgm - stretch --device gpu --explain"), " on gpu:0"));
  compare(all, "--device gpu");
  compare({all[0]}, "--device gpu:0,0 --memory 1M");
}

}  // namespace
}  // namespace tilewave::test
