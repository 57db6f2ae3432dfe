#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Running other programs.
namespace linemill::os {

struct ProgramResult {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

// Runs a program from the PATH, with no shell and no input, and waits for it. It gets the
// environment variables whose names `inherits` accepts. Throws only if it cannot be run.
ProgramResult run_program(std::vector<std::string> arguments,
                          const std::function<bool(std::string_view)>& inherits);

// The strings as exec and getopt take them, with a null at the end.
std::vector<char*> as_argv(std::vector<std::string>& arguments);

}  // namespace linemill::os
