#include "cli/pictures.hpp"
#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

class folders : public command_test {
 protected:
  folders() {
    write("in/a.pgm", dim());
    write("in/c.PGM", pgm({7, 9}));
  }

  [[nodiscard]] std::string listing(const std::string& folder) const { return output_of("ls -A " + folder); }
};

TEST_F(folders, each_image_goes_to_a_new_folder_under_its_own_name) {
  output_of("tilewave run in/ out/deep stretch");
  EXPECT_EQ(listing("out/deep"), "a.pgm\nc.PGM\n");
  EXPECT_EQ(read("out/deep/a.pgm"), stretched());
  EXPECT_EQ(read("out/deep/c.PGM"), pgm({0, 255}));
}

TEST_F(folders, images_that_run_side_by_side_are_reported_as_if_one_at_a_time) {
  for (int number = 0; number < 60; ++number) {
    // Among small images are some that fail, some that bring a note, and one that is too large to share the budget.
    const std::string image = number % 7 == 3 ? "P5 broken" : noise(number == 30 ? 900 : 200 - 3 * number, 40);
    write("many/" + std::to_string(100 + number) + ".pgm", number % 5 == 1 ? image + dim() : image);
  }
  for (const std::string job :
       {"run many - threshold otsu label measure", "stats many", "run many out --overwrite stretch"}) {
    const outcome alone = shell("tilewave " + job + " --memory 8M --threads 1; echo $?; cat out/* | cksum; rm -rf out");
    const outcome shared =
        shell("tilewave " + job + " --memory 8M --threads 5; echo $?; cat out/* | cksum; rm -rf out");
    EXPECT_TRUE(holds(alone.err, "9 of 60 images failed"));
    EXPECT_EQ(shared.out, alone.out);
    EXPECT_EQ(shared.err, alone.err);
  }
}

TEST_F(folders, format_replaces_only_the_extension) {
  write("in/scan.01.pgm", dim());
  output_of("tilewave run in stretch --format png stretch");
  EXPECT_EQ(listing("stretch"), "a.png\nc.png\nscan.01.png\n");
  EXPECT_TRUE(read("stretch/scan.01.png").starts_with("\x89PNG"));
}

TEST_F(folders, an_image_is_known_by_its_content_too) {
  write("in/frame.001", dim());
  output_of("tilewave run in out stretch");
  EXPECT_EQ(read("out/frame.001.pgm"), stretched());
}

TEST_F(folders, what_is_no_image_is_skipped_with_a_note_and_hidden_files_without_one) {
  write("in/notes.txt", "Exposure: 20 ms\n");
  write("in/.DS_Store", "Bud1");
  write("in/._a.pgm", "resource fork");
  write("in/more/d.pgm", dim());
  const outcome result = shell("mkfifo in/pipe.pgm && tilewave run in out");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "tilewave: note: skipped what is not an image in in: more/, notes.txt, pipe.pgm\n");
  EXPECT_EQ(listing("out"), "a.pgm\nc.PGM\n");
  EXPECT_EQ(shell("tilewave run in out --overwrite --quiet").err, "");
}

TEST_F(folders, a_bad_file_is_reported_and_the_rest_go_on) {
  write("in/b.pgm", pgm_header(9, 9));
  const outcome result = shell("ln -s nowhere in/broken.png && tilewave run in out stretch --quiet");
  EXPECT_EQ(result.status, 1);
  for (const std::string part : {"in/b.pgm", "in/broken.png", "2 of 4 images"}) EXPECT_TRUE(holds(result.err, part));
  EXPECT_EQ(listing("out"), "a.pgm\nc.PGM\n");
}

TEST_F(folders, a_picture_that_cannot_be_read_is_a_failure) {
  const std::string bitmap("BM\x3a\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0", 18);
  for (const auto& [name, bytes] : std::vector<std::pair<std::string, std::string>>{{"b.bmp", bitmap},
                                                                                    {"b.HEIC", "known by its name"},
                                                                                    {"b.tif.gz", "\x1f\x8b"},
                                                                                    {"bitmap", bitmap},
                                                                                    {"b.dat", "GIF89a"},
                                                                                    {"cut", "\x89PNG\r\n"},
                                                                                    {"short.001", pgm_header(9, 9)}}) {
    write("in/" + name, bytes);
    for (const std::string line : {"run in out --overwrite", "stats in", "info in"}) {
      const outcome result = shell("tilewave " + line);
      EXPECT_EQ(result.status, 1) << name;
      EXPECT_TRUE(holds(result.err, "cannot read in/" + name));
      EXPECT_TRUE(holds(result.err, "1 of 3 images"));
    }
    EXPECT_EQ(listing("out"), "a.pgm\nc.PGM\n");
    output_of("rm in/" + name);
  }
  write("b.png", bitmap);
  expect_refusal("tilewave info b.png", 1, {"BMP", "Convert"});
}

TEST_F(folders, a_picture_that_cannot_be_read_claims_no_output) {
  write("in/a.bmp", "unread");
  EXPECT_TRUE(holds(shell("tilewave run in out --format npy").err, "1 of 3 images"));
  EXPECT_EQ(listing("out"), "a.npy\nc.npy\n");
}

TEST_F(folders, sidecars_and_text_that_starts_like_a_picture_are_skipped) {
  write("in/weights.csv", "BMI,age,height,weight\n22,40,180,71\n");
  write("in/patients", "P1 was the first patient.\n");
  output_of("for end in ovr MSK msk.bak; do tilewave run in/a.pgm in/a.pgm.$end --format tif; done");
  output_of("tilewave run in out");
  EXPECT_EQ(listing("out"), "a.pgm\nc.PGM\n");
}

TEST_F(folders, a_failure_names_its_file_and_no_empty_folder_stays) {
  expect_refusal("tilewave run in out --axes zyx", 1, {"in/a.pgm", "in/c.PGM", "2 of 2"});
}

TEST_F(folders, an_existing_output_needs_overwrite) {
  write("out/a.pgm", "precious");
  EXPECT_EQ(shell("tilewave run in out").status, 1);
  EXPECT_EQ(read("out/a.pgm"), "precious");
  EXPECT_EQ(read("out/c.PGM"), pgm({7, 9}));
}

TEST_F(folders, two_inputs_never_share_an_output) {
  write("in/a.npy", npy<std::uint8_t>("|u1", "(1, 2)", {1, 2}));
  const outcome result = shell("tilewave run in out --format png --overwrite");
  EXPECT_EQ(result.status, 1);
  for (const std::string part : {"in/a.npy", "in/a.pgm", "out/a.png"}) EXPECT_TRUE(holds(result.err, part));
  EXPECT_EQ(output_of("tilewave run out/a.png - --format pgm"), pgm({1, 2}));
  EXPECT_EQ(listing("out"), "a.png\nc.png\n");
}

TEST_F(folders, two_inputs_never_share_an_output_that_has_two_names) {
  EXPECT_EQ(shell("mkdir out && ln -s a.pgm out/c.PGM && tilewave run in out --overwrite").status, 1);
  EXPECT_EQ(read("out/a.pgm"), dim());
}

TEST_F(folders, a_link_to_a_file_that_is_yet_to_be_saved_is_that_file) {
  output_of("mkdir kept && ln -s a.pgm kept/c.pgm");
  expect_refusal("tilewave run in out --overwrite save 'kept/{name}.pgm'", 1, {"cannot save kept/a.pgm", "in/c.PGM"});
  EXPECT_EQ(listing("kept"), "c.pgm\n");
}

TEST_F(folders, in_place_no_input_replaces_another) {
  write("in/a.npy", npy<std::uint8_t>("|u1", "(1, 2)", {1, 2}));
  EXPECT_EQ(shell("tilewave run in in --format pgm --overwrite stretch").status, 1);
  EXPECT_EQ(read("in/a.pgm"), stretched());
}

TEST_F(folders, explain_creates_nothing) {
  const names before = files();
  EXPECT_TRUE(holds(output_of("tilewave run in out stretch --explain"), "in/c.PGM: pass 2: "));
  EXPECT_EQ(files(), before);
}

TEST_F(folders, output_must_be_a_folder_and_input_must_hold_an_image) {
  for (const std::string output : {"-", "out.png", "in/a.pgm"})
    expect_refusal("tilewave run in " + output, 2, {"folder"});
  write("papers/notes.txt", "nothing to see");
  expect_refusal("tilewave run papers out", 1, {"papers", "no image"});
}

TEST_F(folders, stats_and_info_cover_each_image) {
  write("in/b.pgm", "P5 broken");
  const outcome result = shell("tilewave stats in --json");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(result.out.starts_with("[\n  {\"file\": \"in/a.pgm\", \"count\": 4, ")) << result.out;
  EXPECT_TRUE(holds(result.out, "},\n  {\"file\": \"in/c.PGM\", \"count\": 2, "));
  EXPECT_TRUE(result.out.ends_with("}\n]\n"));
  EXPECT_TRUE(holds(shell("tilewave info in").out, "\n\nfile     in/c.PGM\n"));
}

TEST_F(folders, any_file_name_stays_valid_json) {
  // After the valid characters come a Latin-1 byte, an overlong slash, a surrogate and a character cut short.
  write("odd/\"q\"\\\n\xC3\xA9\xF0\x9F\x8C\x8A-\xE9-\xC0\xAF-\xED\xA0\x80-\xE2\x82.pgm", dim());
  EXPECT_TRUE(
      holds(output_of("tilewave info odd --json"),
            R"("file": "odd/\"q\"\\\n\u00e9\ud83c\udf0a-\ufffd-\ufffd\ufffd-\ufffd\ufffd\ufffd-\ufffd.pgm", )"));
}

}  // namespace
}  // namespace tilewave::test
