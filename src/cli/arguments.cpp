#include "cli/arguments.hpp"

#include <getopt.h>

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "steps/kinds.hpp"

namespace linemill::cli {
namespace {

// getopt_long keeps the order of the steps, and lets a value begin with a dash.
class Parser {
 public:
  Parser(int argc, char** argv) : argc_(argc), argv_(argv) {
    for (const StepKind* kind : step_kinds())
      add({kind, nullptr, nullptr}, kind->name, kind->arguments, 0);
    for (const OptionGroup& group : option_groups()) {
      for (const Option& each : group.options) {
        add({nullptr, &each, &group}, each.name, each.argument, each.letter);
      }
    }
    long_options_.push_back({});
  }

  Command parse() {
    for (const Subcommand& each : subcommands()) {
      if (argc_ > 1 && each.name == argv_[1]) subcommand_ = &each;
    }
    if (subcommand_ != nullptr) {
      command_.action = subcommand_->action;
      --argc_;
      ++argv_;
    }
    opterr = 0;
    optind = 0;
    for (;;) {
      const int at = std::max(optind, 1);
      const int code = getopt_long(argc_, argv_, letters_.c_str(), long_options_.data(), nullptr);
      if (code == -1) break;
      take(code, argv_[at]);
    }
    command_.job.inputs.insert(command_.job.inputs.end(), argv_ + optind, argv_ + argc_);
    return std::move(command_);
  }

 private:
  static constexpr int kFile = 1;
  static constexpr int kFirstLongCode = 256;

  struct Entry {
    const StepKind* step;
    const Option* setting;
    const OptionGroup* group;
  };

  void add(Entry entry, std::string_view name, std::string_view argument, char letter) {
    const int takes = argument.empty()             ? no_argument
                      : argument.starts_with("[=") ? optional_argument
                                                   : required_argument;
    const int code = letter != 0 ? letter : kFirstLongCode + static_cast<int>(entries_.size());
    long_options_.push_back({name.data(), takes, nullptr, code});
    entries_.push_back(entry);
    if (letter != 0) (letters_ += letter) += takes == required_argument ? ":" : "";
  }

  void take(int code, std::string_view word) {
    if (code == kFile) return command_.job.inputs.push_back(optarg);
    const bool malformed = code == '?' || code == ':';
    const std::string_view written = word.substr(0, word.find('='));
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (long_options_[i].val != (malformed ? optopt : code)) continue;
      // An abbreviation would change its meaning when an option is added.
      if (word.starts_with("--") && written.substr(2) != long_options_[i].name) break;
      const Entry entry = entries_[i];
      if (subcommand_ != nullptr &&
          std::ranges::count(subcommand_->options, long_options_[i].name) == 0) {
        fail_usage("{} does not take {}; {}", subcommand_->name, written, subcommand_->refusal);
      }
      if (code == '?') fail_usage("{} takes no value", written);
      if (entry.step != nullptr) return take_step(*entry.step, malformed);
      if (malformed) fail_usage("{} needs {}", written, entry.setting->argument);
      return take_setting(*entry.setting, *entry.group);
    }
    fail_usage("unknown option {}; see linemill --help", written);
  }

  void take_step(const StepKind& kind, bool value_missing) {
    const auto further = static_cast<int>(kind.argument_count()) - 1;
    if (value_missing || optind + further > argc_) {
      fail_usage("--{} needs {}", kind.name, kind.arguments);
    }
    Step& added = command_.job.steps.emplace_back(step(std::string(kind.name)));
    if (further >= 0) added.arguments.emplace_back(optarg);
    for (int i = 0; i < further; ++i) added.arguments.emplace_back(argv_[optind++]);
    std::vector<std::string> words = added.arguments;
    words.insert(words.begin(), "--" + added.name);
    command_.written.push_back({nullptr, nullptr, std::move(words)});
  }

  void take_setting(const Option& setting, const OptionGroup& group) {
    const std::string_view value = optarg != nullptr ? optarg : "";
    try {
      setting.apply(command_, value);
    } catch (const Error& error) {
      fail_usage("--{} '{}': {}", setting.name, value, error.what());
    }
    const std::string word = optarg != nullptr ? fmt::format("--{}={}", setting.name, value)
                                               : fmt::format("--{}", setting.name);
    command_.written.push_back({&group, &setting, {word}});
  }

  int argc_;
  char** argv_;
  const Subcommand* subcommand_ = nullptr;
  std::string letters_ = "-:";  // report files in place, and tell missing values from wrong names
  std::vector<option> long_options_;
  std::vector<Entry> entries_;
  Command command_;
};

}  // namespace

Command parse_arguments(int argc, char** argv) {
  return Parser(argc, argv).parse();
}

}  // namespace linemill::cli
