#include <csignal>

#include "cli/pictures.hpp"
#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

class safety : public command_test {
 protected:
  safety() {
    write("in.pgm", dim());
    write("old.pgm", "precious");
  }

  void TearDown() override { EXPECT_EQ(read("old.pgm"), "precious"); }

  /// Signals a run that would replace old.pgm, when it has had half of its input and waits for the rest.
  outcome signal_part_way(int signal, const std::string& steps) {
    script running = start("exec \"$TILEWAVE_COMMAND\" run - old.pgm --overwrite --memory 1M " + steps);
    running.feed(pgm_header(2048, 2048) + std::string(2048 * 1024, 'a'));
    running.send(signal);
    return running.finish();
  }
};

TEST_F(safety, an_existing_output_needs_overwrite) {
  expect_refusal("tilewave run in.pgm old.pgm stretch", 1, {"old.pgm", "--overwrite"});
}

TEST_F(safety, output_may_be_the_input_only_with_overwrite) {
  expect_refusal("tilewave run in.pgm in.pgm stretch", 1, {"in.pgm", "--overwrite"});
  EXPECT_EQ(read("in.pgm"), dim());

  write("large.pgm", noise(2048, 1024));
  const std::string expected = output_of("tilewave run large.pgm - stretch");
  output_of("tilewave run large.pgm ./large.pgm stretch --overwrite --memory 1M");
  EXPECT_TRUE(read("large.pgm") == expected);
}

TEST_F(safety, a_failure_part_way_keeps_the_old_output) {
  write("cut.pgm", noise(2048, 1024).substr(0, 2000000));
  expect_refusal("cat cut.pgm | tilewave run - old.pgm --overwrite --memory 1M", 1, {"standard input"});
}

TEST_F(safety, a_kill_part_way_keeps_the_old_output) { EXPECT_EQ(signal_part_way(SIGKILL, "").signal, SIGKILL); }

TEST_F(safety, a_signal_stops_a_run_that_waits_for_input_and_leaves_nothing) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    for (const std::string steps : {"", "stretch"}) {
      EXPECT_EQ(signal_part_way(signal, steps).signal, signal);
      EXPECT_EQ(files(), (names{"in.pgm", "old.pgm"}));
    }
  }
}

TEST_F(safety, ctrl_c_stops_a_run_whose_output_nobody_reads) {
  // The shell holds the pipe open for reading, takes one byte to be sure that the run is under way, and reads no more.
  write("large.pgm", noise(2048, 1024));
  script running = start(
      "mkfifo stalled.pgm && exec 3<>stalled.pgm; (head -c 1 <&3 &); "
      "exec \"$TILEWAVE_COMMAND\" run large.pgm stalled.pgm");
  for (int turn = 0; turn < 3000 && running.listen().out.empty();) ++turn;
  running.send(SIGINT);
  const outcome result = running.finish();
  EXPECT_EQ(result.out, "P");
  EXPECT_EQ(result.signal, SIGINT);
}

TEST_F(safety, an_ignored_hangup_stays_ignored) {
  const std::string image = noise(2048, 1024);
  script running = start("trap '' HUP; exec \"$TILEWAVE_COMMAND\" run - out.pgm");
  running.feed(std::string_view(image).substr(0, image.size() - 1));
  running.send(SIGHUP);
  running.feed(std::string_view(image).substr(image.size() - 1));
  running.end_input();
  EXPECT_EQ(running.finish().status, 0);
  EXPECT_TRUE(read("out.pgm") == image);
}

TEST_F(safety, a_limit_on_file_size_is_an_error_in_every_format) {
  write("large.pgm", noise(1024, 1024));
  for (const std::string format : {"pgm", "png", "npy", "jpg", "tif"}) {
    expect_refusal("ulimit -f 64; tilewave run large.pgm old.pgm --overwrite --format " + format, 1, {"old.pgm"});
  }
}

TEST_F(safety, a_full_or_closed_standard_output_is_an_error) {
  for (const std::string line :
       {"run in.pgm -", "run in.pgm out.pgm --explain", "stats in.pgm --json", "info in.pgm", "--help"}) {
    expect_refusal("tilewave " + line + " >/dev/full", 1, {"standard output"});
    expect_refusal("tilewave " + line + " >&-", 1, {"standard output"});
  }
}

TEST_F(safety, a_reader_that_leaves_early_is_an_error) {
  write("large.pgm", noise(2048, 1024));
  const outcome result = shell("(tilewave run large.pgm -; echo \"status $?\" >&2) | head -c 2");
  EXPECT_EQ(result.out, "P5");
  EXPECT_TRUE(holds(result.err, "standard output"));
  EXPECT_TRUE(holds(result.err, "status 1\n"));
}

TEST_F(safety, messages_never_land_in_the_output_if_standard_error_is_closed) {
  output_of("tilewave run - out.pgm stretch --time <in.pgm 2>&-");
  EXPECT_EQ(read("out.pgm"), stretched());
}

TEST_F(safety, a_missing_output_folder_is_an_error) {
  expect_refusal("tilewave run in.pgm absent/out.pgm", 1, {"absent"});
}

TEST_F(safety, an_unwritable_folder_is_an_error) {
  output_of("mkdir -m 555 locked");
  if (shell("touch locked/probe").status == 0) GTEST_SKIP() << "permissions do not bind this user";
  expect_refusal("tilewave run in.pgm locked/out.pgm stretch", 1, {"locked", "ermission"});
  expect_refusal("tilewave run . locked/results stretch", 1, {"locked/results", "ermission"});
}

TEST_F(safety, a_tiny_file_that_claims_a_huge_image_is_refused_in_little_memory) {
#ifdef __SANITIZE_ADDRESS__
  const std::string cap;  // AddressSanitizer reserves terabytes of addresses.
#else
  const std::string cap = "ulimit -v 1048576; ";
#endif
  write("huge.pgm", pgm_header(1000000, 1000000) + "abc");
  write("huge.npy", npy<double>("<f8", "(1000000, 1000000)", {1.0}));
  for (const std::string name : {"huge.pgm", "huge.npy"}) {
    expect_refusal(cap + "tilewave run " + name + " out.npy stretch", 1, {name});
    expect_refusal(cap + "tilewave stats " + name, 1, {name});
    expect_refusal(cap + "cat " + name + " | tilewave run - out.npy stretch --device cpu --threads 2", 1,
                   {"standard input"});
  }
}

}  // namespace
}  // namespace tilewave::test
