#include "os/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/call.hpp"
#include "os/paths.hpp"

namespace linemill::os {
namespace {

// Unlike a pipe, it takes any amount while nobody reads.
File memory_file(const std::string& program) {
  return {require("run", program, [] { return memfd_create("output", MFD_CLOEXEC); }), program};
}

pid_t spawn(char* const* arguments, char* const* environment, const File& output,
            const File& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.descriptor(), STDERR_FILENO);
  pid_t id = 0;
  const int failure = posix_spawnp(&id, arguments[0], &actions, nullptr, arguments, environment);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  return failure == 0 ? id : -1;
}

}  // namespace

ProgramResult run_program(std::vector<std::string> arguments,
                          const std::function<bool(std::string_view)>& inherits) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (inherits(variable.substr(0, variable.find('=')))) variables.emplace_back(variable);
  }
  const std::string& program = arguments.front();
  const File output = memory_file(program);
  const File errors = memory_file(program);
  const pid_t id = require("run", program, [&] {
    return spawn(as_argv(arguments).data(), as_argv(variables).data(), output, errors);
  });
  int status = 0;
  require("wait for", program, [&] { return waitpid(id, &status, 0); });
  return {status == 0, contents_of(output), contents_of(errors)};
}

std::vector<char*> as_argv(std::vector<std::string>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();
  return pointers;
}

}  // namespace linemill::os
