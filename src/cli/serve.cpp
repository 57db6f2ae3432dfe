#include "cli/serve.hpp"

#include <linemill/log.hpp>
#include <linemill/server.hpp>

#include "base/error.hpp"
#include "cli/signals.hpp"
#include "os/event.hpp"

namespace linemill::cli {

void serve(const Command& command) {
  const Job& job = command.job;
  if (!job.inputs.empty()) {
    fail_usage("serve takes no FILE; to read a file named serve, write ./serve");
  }
  const bool quiet = command.progress == Command::Bar::off;
  Log log(command.log.value_or("stderr"),
          {.level = command.log_level.value_or(quiet ? LogLevel::error : LogLevel::info)});
  const std::atomic<bool>& stopped = cancel_on_signals();
  const Server server({command.listen, job.processes.key_file, {}, job.threads, job.memory, &log});
  LINEMILL_INFO(log, "listening on {}", server.address());
  log.flush();

  const os::Event never;
  while (!stopped) never.wait(std::chrono::seconds(1));
  LINEMILL_INFO(log, "stopped by a signal");
  log.flush();
  // Steps that are running could take long, and clients send their blocks elsewhere anyway.
  die_of_caught_signal();
}

}  // namespace linemill::cli
