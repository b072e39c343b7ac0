#include <sstream>

#include "cli/pictures.hpp"
#include "cli/shell.hpp"

namespace tilewave::test {
namespace {

class usage : public command_test {
 protected:
  usage() { write("in.pgm", dim()); }

  /// The terms in the section of `help` whose heading starts with `heading`.
  static names terms_under(const std::string& help, const std::string& heading) {
    std::istringstream lines(help.substr(help.find('\n' + heading) + 1));
    names terms;
    for (std::string line; std::getline(lines, line) && !line.empty();) {
      if (line.find_first_not_of(' ') == 2) terms.push_back(line.substr(2, line.find("  ", 2) - 2));
    }
    return terms;
  }
};

TEST_F(usage, help_lists_commands_steps_and_options) {
  const std::string help = output_of("tilewave --help");
  EXPECT_EQ(terms_under(help, "Commands"), (names{"run", "stats", "info", "devices", "completion"}));
  EXPECT_TRUE(holds(help, "\n  stretch "));
  EXPECT_TRUE(holds(help, "\n  --memory SIZE "));
  EXPECT_EQ(output_of("tilewave -h"), help);
  EXPECT_EQ(output_of("tilewave help"), help);
}

TEST_F(usage, a_command_has_help_with_only_its_own_options) {
  const std::string help = output_of("tilewave stats --help");
  EXPECT_TRUE(help.starts_with("Usage: tilewave stats INPUT"));
  EXPECT_TRUE(holds(help, "--bins N"));
  EXPECT_FALSE(holds(help, "--format"));
  EXPECT_EQ(output_of("tilewave help stats"), help);
}

TEST_F(usage, help_for_a_step_is_found_wherever_it_is_asked_for) {
  const std::string help = output_of("tilewave stretch --help");
  EXPECT_TRUE(holds(help, "--range LO,HI"));
  for (const std::string line : {"help stretch", "run stretch -h", "run in.pgm out.pgm stretch --range --help"}) {
    EXPECT_EQ(output_of("tilewave " + line), help) << line;
  }
  EXPECT_EQ(files(), names{"in.pgm"});
}

TEST_F(usage, only_options_that_may_be_left_out_are_in_brackets) {
  EXPECT_TRUE(holds(output_of("tilewave help gaussian"), "gaussian --sigma [Z,]Y,X|S [--border "));
}

TEST_F(usage, help_groups_the_steps_by_family) {
  const std::string help = output_of("tilewave --help");
  EXPECT_EQ(terms_under(help, "Steps that name"), (names{"as", "save", "use"}));
  EXPECT_TRUE(holds(help, "\n  --recipe FILE "));
}

TEST_F(usage, help_for_a_step_gives_its_defaults) {
  EXPECT_TRUE(holds(output_of("tilewave help grey"), " 0.299,0.587,0.114)"));
  EXPECT_TRUE(holds(output_of("tilewave help gaussian"), " reflect)"));
  EXPECT_TRUE(holds(output_of("tilewave help light"), "[--spot X,Y,RADIUS,BRIGHTNESS]... [--spots FILE]"));
}

TEST_F(usage, every_example_in_help_is_accepted) {
  const std::string help = output_of("tilewave --help");
  names topics;
  for (std::size_t at = 0; (at = help.find("\nSteps ", at + 1)) != std::string::npos;) {
    const names family = terms_under(help.substr(at), "Steps");
    topics.insert(topics.end(), family.begin(), family.end());
  }
  ASSERT_GT(topics.size(), 30U);
  topics.insert(topics.end(), {"run", "stats", "info", "devices"});
  for (const std::string& topic : topics) {
    const names examples = terms_under(output_of("tilewave help " + topic), "Example");
    ASSERT_FALSE(examples.empty()) << topic;
    for (const std::string& example : examples) {
      EXPECT_TRUE(holds(example + ' ', ' ' + topic + ' '));
      // The files that it names are not here, which is a failure but not wrong usage.
      const outcome result = shell(example);
      EXPECT_TRUE(result.status == 0 || (result.status == 1 && holds(result.err, "no such file"))) << example << '\n'
                                                                                                   << result.err;
    }
  }
}

TEST_F(usage, prints_its_version) {
  const std::string text = output_of("tilewave --version");
  EXPECT_TRUE(text.starts_with("tilewave "));
  EXPECT_EQ(text.find_first_not_of("0123456789.", 9), text.size() - 1) << text;
}

TEST_F(usage, options_go_anywhere_and_take_an_equals_sign) {
  for (const std::string line : {"--device cpu run in.pgm out.pgm stretch --overwrite",
                                 "run --overwrite in.pgm --threads=1 out.pgm --memory 1M stretch --quiet",
                                 "run in.pgm out.pgm stretch --device=cpu --range=10,61 --overwrite"}) {
    write("out.pgm", "old");
    output_of("tilewave " + line);
    EXPECT_EQ(read("out.pgm"), stretched()) << line;
  }
}

TEST_F(usage, an_option_belongs_to_the_step_before_it) {
  EXPECT_EQ(output_of("tilewave run in.pgm - stretch --range 10,265 stretch --range 0,85"), pgm({0, 30, 60, 153}));
}

TEST_F(usage, negative_numbers_are_arguments) {
  EXPECT_EQ(output_of("tilewave run in.pgm - stretch --range -5,250"), pgm({15, 25, 35, 66}));
}

TEST_F(usage, two_dashes_end_the_options) {
  output_of("tilewave run -- in.pgm --help.pgm stretch");
  EXPECT_EQ(read("--help.pgm"), stretched());
}

TEST_F(usage, a_mistyped_name_gets_a_suggestion) {
  expect_refusal("tilewave stat in.pgm", 2, {"\"stat\"", "Did you mean \"stats\"?"});
  expect_refusal("tilewave rnu in.pgm out.pgm", 2, {"Did you mean \"run\"?"});
  expect_refusal("tilewave run in.pgm out.pgm strech", 2, {"\"strech\"", "Did you mean \"stretch\"?"});
  expect_refusal("tilewave help Stretch", 2, {"Did you mean \"stretch\"?"});
  expect_refusal("tilewave run in.pgm out.pgm --overwite", 2, {"--overwite", "Did you mean \"--overwrite\"?"});
  expect_refusal("tilewave run in.pgm out.pgm -device cpu", 2, {"Did you mean \"--device\"?"});
  expect_refusal("tilewave run in.pgm out.pgm stretch --per_channel", 2, {"Did you mean \"--per-channel\"?"});
  EXPECT_FALSE(holds(shell("tilewave run in.pgm out.pgm qqqqqq").err, "Did you mean"));
}

TEST_F(usage, a_misplaced_word_is_told_where_it_goes) {
  expect_refusal("tilewave stretch in.pgm out.pgm", 2, {"tilewave run INPUT OUTPUT stretch"});
  expect_refusal("tilewave run in.pgm out.pgm --range 0,9 stretch", 2, {"--range", "after the step", "stretch"});
  expect_refusal("tilewave run in.pgm out.pgm --json", 2, {"--json", "stats"});
  expect_refusal("tilewave run in.pgm out.pgm stretch 0,9", 2, {"\"0,9\"", "[--range LO,HI]"});
  expect_refusal("tilewave run in.pgm b.pgm c.pgm", 2, {"c.pgm", "folder"});
  expect_refusal("tilewave info in.pgm stretch", 2, {"stretch", "tilewave info INPUT"});
}

TEST_F(usage, what_is_missing_is_named) {
  expect_refusal("tilewave", 2, {"tilewave run INPUT OUTPUT"});
  expect_refusal("tilewave stats", 2, {"INPUT is missing"});
  expect_refusal("tilewave stats ''", 2, {"INPUT is empty"});
  expect_refusal("tilewave run in.pgm", 2, {"OUTPUT is missing"});
  expect_refusal("tilewave run in.pgm stretch --dtype u8", 2, {"OUTPUT is missing"});
  expect_refusal("tilewave run in.pgm out.pgm --memory", 2, {"--memory SIZE"});
  expect_refusal("tilewave run in.pgm out.pgm stretch --range --quiet", 2, {"--range LO,HI"});
  expect_refusal("tilewave stats in.pgm --bin-range 0,9", 2, {"--bins"});
  for (const std::string bins : {"16777217", "2147483648"})
    expect_refusal("tilewave stats in.pgm --bins " + bins, 2, {"--bins", "from 1 to 16777216"});
}

TEST_F(usage, a_malformed_value_is_wrong_usage_whatever_the_input) {
  const std::vector<std::pair<std::string, std::string>> of_run{
      {"--device", "tpu"},         {"--memory", "lots"}, {"--memory", "-1M"},  {"--threads", "0"},
      {"--threads", "1.5"},        {"--format", "bmp"},  {"--quality", "101"}, {"--quality", "nan"},
      {"--compression", "rar"},    {"--axes", "xyx"},    {"--nodata", "none"}, {"stretch --dtype", "u9"},
      {"stretch --range", "seven"}};
  for (const auto& [option, value] : of_run) {
    expect_refusal("tilewave run absent.pgm out.tif " + option + ' ' + value, 2, {value});
  }
  for (const std::string option : {"--percentiles 101", "--percentiles 1,,2", "--bins 0", "--bin-range 9,0 --bins 2",
                                   "--bin-range 0,inf --bins 2", "--json=yes"}) {
    expect_refusal("tilewave stats absent.pgm " + option, 2, {option.substr(0, option.find_first_of(" ="))});
  }
  expect_refusal("tilewave run in.pgm out.bmp", 2, {"out.bmp", "png", "--format"});
  expect_refusal("tilewave run in.pgm result", 2, {"result", "png", "--format"});
}

TEST_F(usage, an_option_given_two_values_is_refused) {
  expect_refusal("tilewave stats in.pgm --percentiles 1 --percentiles 99", 2, {"--percentiles", "twice"});
  expect_refusal("tilewave run in.pgm out.pgm stretch --range 0,9 --range 1,9", 2, {"--range", "twice"});
}

TEST_F(usage, the_environment_sets_defaults_that_options_override) {
  for (const auto& [variable, option] : {std::pair<std::string, std::string>{"TILEWAVE_DEVICE", "--device cpu"},
                                         {"TILEWAVE_MEMORY", "--memory 1M"},
                                         {"TILEWAVE_THREADS", "--threads 1"}}) {
    const std::string line = variable + "=wrong \"$TILEWAVE_COMMAND\" run in.pgm - stretch ";
    expect_refusal(line, 2, {variable, "wrong"});
    EXPECT_EQ(output_of(line + option), stretched());
  }
}

}  // namespace
}  // namespace tilewave::test
