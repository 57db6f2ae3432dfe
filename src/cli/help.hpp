#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace linemill::cli {

struct Subcommand;

struct Example {
  std::string_view command;
  std::string_view effect;
};

// What --help and the man page say besides the steps and the options.
struct Prose {
  std::span<const Example> examples;
  std::string_view summary;
  std::string_view notation;  // each term starts a line, in capitals
  std::string_view exit_status;
};

const Prose& help_prose();
std::vector<std::string> usage_lines();

std::string description_of(const Subcommand& subcommand);
std::string help_text();
std::string version_text();

}  // namespace linemill::cli
