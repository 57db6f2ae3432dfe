#pragma once

#include <linemill/job.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace linemill {
enum class LogLevel : unsigned char;
}

namespace linemill::cli {

struct Option;
struct OptionGroup;

// A step or an option, in words that would give it again.
struct Written {
  const OptionGroup* group;  // both are null for a step
  const Option* option;
  std::vector<std::string> words;
};

// What a command line asks for.
struct Command {
  enum class Action { run, merge, serve, help, version };
  enum class Bar { automatic, on, off };
  enum class Report { none, text, json };

  Action action = Action::run;
  Job job;
  std::string listen;
  Bar progress = Bar::automatic;
  Report stats = Report::none;
  std::optional<std::string> log;
  std::optional<LogLevel> log_level;
  unsigned slurm = 0;  // the number of shards
  std::vector<std::string> sbatch;
  std::string slurm_limit;  // "%N" if only so many shards may run at a time
  std::vector<Written> written;
};

// An option that is not a step. Parsing, --help, the man page and the completions come from these.
struct Option {
  std::string_view name;
  char letter;  // 0 if it has no short form
  // Empty if it takes none; "[=WORD]" if it is optional. Alternatives are joined by "|". Shells
  // complete those in lower case as they stand, FILE as a file's name and DIR as a folder's.
  std::string_view argument;
  std::string_view help;
  // Throws a usage Error, which the caller prefixes with the option.
  void (*apply)(Command& command, std::string_view value);
  // --slurm gives the merge the options that it takes, and the shards the others and these.
  bool is_for_shards_too = false;
};

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
  bool is_for_submitter = false;  // --slurm hands none of them on
};

std::span<const OptionGroup> option_groups();

// A first word that asks for something else than running a job. It takes no steps.
struct Subcommand {
  std::string_view name;
  Command::Action action;
  std::string_view operand;  // "DIR", "FILE" or empty
  std::string_view usage;    // the options that its line of the usage shows
  std::string_view help;
  std::span<const std::string_view> options;  // the names of all that it takes
  std::string_view refusal;                   // why it takes no other
};

std::span<const Subcommand> subcommands();

}  // namespace linemill::cli
