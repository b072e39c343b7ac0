// The command lines in the manual run, among the files of the first release's tests.

#include <fstream>
#include <iterator>

#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

/// The code blocks of a page that are marked with `language`.
names blocks_in(const std::string& page, const std::string& language) {
  std::ifstream file(page);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  const std::string opening = "```" + language + '\n';
  names blocks;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

TEST_F(command_test, the_command_lines_in_the_manual_run) {
  const std::string samples = shell_word(std::filesystem::absolute("tests/release/0.1/files"));
  write("spots.txt", blocks_in("docs/command.md", "text").at(0));
  for (const std::string page :
       {"docs/command.md", "docs/steps.md", "docs/filters.md", "docs/geometry.md", "docs/calc.md", "docs/tables.md",
        "docs/objects.md", "docs/terrain.md", "docs/volumes.md", "docs/stores.md"}) {
    const names blocks = blocks_in(page, "sh");
    EXPECT_FALSE(blocks.empty()) << page;
    for (const std::string& block : blocks) {
      output_of("set -e; cd \"$(mktemp -d -p .)\"; cp -r ../spots.txt " + samples + "/* .; gzip -k scan.pgm\n" +
                "tilewave run photos backgrounds --format png multiply 0.1\n"
                "tilewave run heights.tif swir.tif resize --scale 0.5\n"
                "for name in nir june july august; do cp heights.tif $name.tif; done\n" +
                block);
    }
  }
}

}  // namespace
}  // namespace tilewave::test
