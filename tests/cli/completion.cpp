#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

class completion : public command_test {
 protected:
  /// What bash offers for the last of these words.
  std::string offered(const std::string& words) {
    return output_of("tilewave completion bash >script && bash -c '. ./script; COMP_WORDS=(tilewave " + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tilewave; echo \"${COMPREPLY[*]}\"'");
  }
};

TEST_F(completion, offers_what_may_come_next) {
  EXPECT_EQ(offered("st"), "stats\n");
  EXPECT_EQ(offered("run gau"), "\n");
  EXPECT_EQ(offered("run --threads 2 a.tif gau"), "\n");
  EXPECT_EQ(offered("run a.tif b.tif gau"), "gaussian\n");
  EXPECT_EQ(offered("run a.tif b.tif stretch gaussian --si"), "--sigma\n");
  EXPECT_EQ(offered("run a.tif b.tif gaussian --sigma 2 stretch --si"), "\n");
  EXPECT_EQ(offered("run a.tif b.tif gaussian --over"), "--overwrite\n");
  EXPECT_EQ(offered("stats a.tif gaussian --border e"), "edge\n");
  EXPECT_EQ(offered("stats a.tif threshold ot"), "otsu\n");
  EXPECT_EQ(offered("info a.tif --palette k"), "keep\n");
}

TEST_F(completion, names_the_shells_that_it_knows) {
  EXPECT_TRUE(holds(output_of("tilewave completion zsh"), "compdef _tilewave tilewave"));
  expect_refusal("tilewave completion fish", 2, {"bash or zsh"});
}

}  // namespace
}  // namespace tilewave::test
