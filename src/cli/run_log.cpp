#include "cli/run_log.hpp"

#include <unistd.h>

#include <linemill/log.hpp>

#include "api/side_files.hpp"
#include "base/error.hpp"

namespace linemill::cli {

std::shared_ptr<Log> open_log(const Command& command) {
  if (!command.log && !command.log_level) return nullptr;
  const std::string target = command.log.value_or("stderr");
  require_log_apart(command.job, target);
  auto log = std::make_shared<Log>(target,
                                   LogOptions{.level = command.log_level.value_or(LogLevel::info)});
  LINEMILL_INFO(*log, "process {} writes to {}", getpid(),
                command.job.output == "-" ? "standard output" : command.job.output);
  log->flush();
  return log;
}

void finish_log(Log* log) {
  try {
    if (log != nullptr) log->flush();
  } catch (const Error& error) {
    fail("the output is complete, but the log is not: {}", error.what());
  }
}

}  // namespace linemill::cli
