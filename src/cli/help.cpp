#include "cli/help.hpp"

#include <fmt/ranges.h>

#include <linemill/linemill.hpp>

#include "cli/options.hpp"
#include "simd/level.hpp"
#include "steps/kinds.hpp"

namespace linemill::cli {
namespace {

constexpr Example kExamples[] = {
    {"linemill --drop 2of3 big.txt -o out.txt", "remove the middle third of each line"},
    {"linemill --grep ' 50[0-9] ' --count-by 1 --head 10 access.log.gz",
     "the ten clients with the most server errors"},
    {"linemill --where 'amount>900' --fields id,city orders.csv -o large.jsonl",
     "two columns of some rows, as JSON Lines"},
};

constexpr Prose kProse = {
    kExamples,
    R"(Transforms lines in one ordered pass, on every core. Steps run in the order
written. No step means copy; no FILE, or -, means standard input.
)",
    R"(LIST is positions and ranges joined by commas: 3, 1-80, 5-, -20; rN is the Nth
from the end (r4-r1); KofN is the Kth of N parts, the last with the remainder.
FIELDS is positions and names joined by commas; in JSON, paths like user.city.
CONDITION is 'FIELD OP VALUE', with one of = != < <= > >= ~ !~.
SIZE takes K, M, G and T as powers of 1024.
)",
    "0 done, 1 the job failed, 2 the command is wrong.",
};

std::string entry(char letter, std::string_view name, std::string_view argument,
                  std::string_view help) {
  constexpr std::size_t kColumn = 22;
  std::string form =
      letter != 0 ? fmt::format("-{}, --{}", letter, name) : fmt::format("--{}", name);
  if (!argument.empty() && !argument.starts_with("[=")) form += ' ';
  form += argument;
  if (form.size() > kColumn) form += fmt::format("\n  {:{}}", "", kColumn);
  return fmt::format("  {:{}} {}\n", form, kColumn, help);
}

std::string wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 76;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end = text.size() <= kWidth ? text.size() : text.rfind(' ', kWidth);
    lines += fmt::format("  {}\n", text.substr(0, end));
    text.remove_prefix(std::min(end, text.size() - 1) + 1);
  }
  return lines;
}

}  // namespace

const Prose& help_prose() {
  return kProse;
}

std::vector<std::string> usage_lines() {
  std::vector<std::string> lines = {"linemill [STEP...] [OPTION...] [FILE...]"};
  for (const Subcommand& each : subcommands()) {
    std::string& line = lines.emplace_back("linemill");
    for (const std::string_view part : {each.name, each.operand, each.usage}) {
      if (!part.empty()) (line += ' ') += part;
    }
  }
  return lines;
}

std::string description_of(const Subcommand& subcommand) {
  return fmt::format("{}; takes only --{}", subcommand.help, fmt::join(subcommand.options, ", --"));
}

std::string help_text() {
  std::string text = "Examples:\n";
  for (const auto& [command, effect] : kProse.examples) {
    text += fmt::format("  {}\n      {}\n", command, effect);
  }
  text += fmt::format("\nUsage: {}\n\n{}\nSteps:\n", fmt::join(usage_lines(), "\n       "),
                      kProse.summary);
  for (const StepKind* kind : step_kinds())
    text += entry(0, kind->name, kind->arguments, kind->help);
  for (const OptionGroup& group : option_groups()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option& option : group.options) {
      text += entry(option.letter, option.name, option.argument, option.help);
    }
  }
  for (const Subcommand& each : subcommands()) {
    text += fmt::format("\nlinemill {}\n{}", each.name, wrapped(description_of(each)));
  }
  return text += fmt::format("\n{}\nExit status: {}\n", kProse.notation, kProse.exit_status);
}

std::string version_text() {
  return fmt::format("linemill {}\nCPU level: {} (of {})\n", version(), simd::level(),
                     fmt::join(simd::levels(), ", "));
}

}  // namespace linemill::cli
