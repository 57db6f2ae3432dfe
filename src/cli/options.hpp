#pragma once

#include <linemill/job.hpp>
#include <optional>
#include <span>
#include <string_view>

namespace linemill {
enum class LogLevel : unsigned char;
}

namespace linemill::cli {

// What a command line asks for.
struct Command {
  enum class Action { run, serve, help, version };
  enum class Bar { automatic, on, off };
  enum class Report { none, text, json };

  Action action = Action::run;
  Job job;
  std::string listen;
  Bar progress = Bar::automatic;
  Report stats = Report::none;
  std::optional<std::string> log;
  std::optional<LogLevel> log_level;
};

// An option that is not a step. Parsing and --help both come from these.
struct Option {
  std::string_view name;
  char letter;                // 0 if it has no short form
  std::string_view argument;  // empty if it takes none; "[=WORD]" if it is optional
  std::string_view help;
  // Throws a usage Error, which the caller prefixes with the option.
  void (*apply)(Command& command, std::string_view value);
};

struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

std::span<const OptionGroup> option_groups();

}  // namespace linemill::cli
