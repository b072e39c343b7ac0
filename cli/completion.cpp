// Scripts that complete a command line. Both shells share one function, which lists the words that may come next.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "grammar.hpp"

namespace tilewave::cli {
namespace {

constexpr std::string_view next_words =
    R"(# Takes the words after the command's name, up to the one that is being typed. It fails where no file may come.
_tilewave_words() {{
  local command='' step='' previous='' operands=0
  while [ $# -gt 1 ]; do
    case "$step $previous" in
      {takes_value}) previous=value; shift; continue ;;
    esac
    case $1 in
      -?*) ;;
      *) if [ -z "$command" ]; then
           command=$1
           case $1 in
{operands}           esac
         elif [ $operands -gt 0 ]; then
           operands=$((operands - 1))
         else
           case $1 in {steps_pattern}) step=$1 ;; esac
         fi ;;
    esac
    previous=$1
    shift
  done
  case "$step $previous" in
{choices}    {takes_value}) return 0 ;;
  esac
  case $1 in
    -*) case $step in
{step_options}        esac
        case $command in
{command_options}        esac
        echo --help --version
        return 1 ;;
  esac
  case $command in
    '') echo help {commands}; return 1 ;;
    completion) echo bash zsh; return 1 ;;
    help) echo {commands} {steps}; return 1 ;;
    {with_steps}) [ $operands -gt 0 ] || echo {steps} ;;
  esac
}}
)";

constexpr std::string_view for_bash = R"script(
_tilewave() {
  local words typed=${COMP_WORDS[COMP_CWORD]}
  words=$(_tilewave_words "${COMP_WORDS[@]:1:COMP_CWORD}") && compopt -o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}
complete -F _tilewave tilewave
)script";

constexpr std::string_view for_zsh = R"script(
_tilewave() {
  local found failed
  found=$(_tilewave_words "${(@)words[2,CURRENT]}")
  failed=$?
  compadd -- ${=found} || { ((failed)) || _files }
}
compdef _tilewave tilewave
)script";

/// The patterns, for a step and the word before, after which a value must come, and the cases that list one's choices.
struct value_cases {
  std::vector<std::string> patterns;
  std::string choices;

  void add(const std::string& pattern, const written_argument& argument, bool takes_value) {
    if (takes_value) patterns.push_back(pattern);
    std::vector<std::string> words =
        argument.parameter != nullptr ? argument.parameter->words : std::vector<std::string>{};
    if (std::string listed = argument.placeholder; argument.parameter == nullptr && listed.find('|') != listed.npos) {
      std::ranges::replace(listed, '|', ' ');
      words.push_back(listed);
    }
    if (!words.empty()) choices += fmt::format("    {}) echo {}; return 1 ;;\n", pattern, fmt::join(words, " "));
  }
};

std::string shared_function() {
  value_cases values;
  std::string step_options;
  for (const step_description* step : steps()) {
    std::vector<std::string> names = step->aliases;
    names.push_back(step->name);
    for (const std::string& name : names) {
      for (bool is_first = true; const written_argument& argument : written_arguments(*step)) {
        if (!argument.is_positional())
          values.add(fmt::format("'{} --{}'", name, argument.name), argument, !argument.placeholder.empty());
        else if (std::exchange(is_first, false))
          values.add(fmt::format("'{0} {0}'", name), argument, true);
      }
    }
    step_options +=
        fmt::format("          {}) echo {} ;;\n", fmt::join(names, "|"), fmt::join(option_names(*step), " "));
  }
  for (const command_option& option : command_options())
    values.add(fmt::format("*' --{}'", option.name), option, !option.placeholder.empty());

  std::string operands;
  std::string own_options;
  std::vector<std::string> commands;
  std::vector<std::string> with_steps;
  for (const subcommand& command : subcommands()) {
    commands.push_back(command.name);
    if (command.takes_steps) with_steps.push_back(command.name);
    operands += fmt::format("             {}) operands={} ;;\n", command.name, command.operands.size());
    own_options += fmt::format("          {}) echo", command.name);
    for (const command_option& option : command_options())
      own_options += option.applies_to(command) ? " --" + option.name : "";
    own_options += " ;;\n";
  }
  const std::vector<std::string> all_steps = step_names();
  const auto joined = [](const std::vector<std::string>& words, std::string_view gap) {
    return fmt::to_string(fmt::join(words, gap));
  };
  using fmt::arg;
  return fmt::format(fmt::runtime(next_words), arg("takes_value", joined(values.patterns, "|")),
                     arg("choices", values.choices), arg("operands", operands), arg("step_options", step_options),
                     arg("command_options", own_options), arg("commands", joined(commands, " ")),
                     arg("with_steps", joined(with_steps, "|")), arg("steps", joined(all_steps, " ")),
                     arg("steps_pattern", joined(all_steps, "|")));
}

}  // namespace

void completion_command(const request& asked, console& user) {
  const std::string& shell = asked.operands[0];
  if (shell != "bash" && shell != "zsh") misuse("SHELL must be bash or zsh, not \"{}\".", shell);
  user.print(shared_function().append(shell == "bash" ? for_bash : for_zsh));
}

}  // namespace tilewave::cli
