#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <linemill/linemill.hpp>

#include "base/error.hpp"
#include "base/failure.hpp"
#include "base/numbers.hpp"
#include "cli/arguments.hpp"
#include "cli/help.hpp"
#include "cli/progress_bar.hpp"
#include "cli/run_log.hpp"
#include "cli/serve.hpp"
#include "cli/signals.hpp"
#include "cli/slurm/run.hpp"
#include "cli/stats_report.hpp"
#include "io/destination.hpp"
#include "os/child.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"
#include "simd/level.hpp"

namespace linemill::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongCommand = 2;

Stats run_or_merge(const Command& command, const Control& control, ProgressBar& bar) {
  if (command.slurm > 0) return slurm::run(command, control, bar);
  if (!command.sbatch.empty() || !command.slurm_limit.empty())
    fail_usage("--sbatch needs --slurm N");
  if (command.action == Command::Action::run) return run(command.job, control);
  Job options = command.job;
  const std::vector<std::string> folders = std::exchange(options.inputs, {});
  if (folders.size() != 1)
    fail_usage("merge takes one DIR; to read a file named merge, write ./merge");
  return merge(folders.front(), options, control);
}

std::optional<std::chrono::milliseconds> milliseconds_in(const char* variable) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) return std::nullopt;
  const auto count = parse_count(value);
  if (!count || *count > std::numeric_limits<std::int32_t>::max())
    fail_usage("{} is not a number of milliseconds", variable);
  return std::chrono::milliseconds(*count);
}

void run_job(const Command& command) {
  ProgressBar bar(command);
  const auto log = open_log(command);
  Control control;
  control.log = log.get();
  control.progress = [&](const Progress& progress) { bar.draw(progress); };
  // A job that only writes to standard output has nothing to clean up.
  if (command.job.output != "-" || command.job.in_place || !command.job.rejects.empty() || log ||
      command.slurm > 0)
    control.cancel = &cancel_on_signals();

  const Stats stats = run_or_merge(command, control, bar);
  bar.finish(stats);
  for (const std::string& warning : stats.warnings) {
    std::fprintf(stderr, "linemill: warning: %s\n", warning.c_str());
  }
  if (stats.rejected > 0) {
    fmt::print(stderr, "linemill: {} bad record{} in {}\n", stats.rejected,
               stats.rejected == 1 ? " is" : "s are",
               command.job.shard ? "the shard, for the merge" : printable(stats.rejects_file));
  }
  if (command.stats == Command::Report::text) std::fputs(stats_as_text(stats).c_str(), stderr);
  if (command.stats == Command::Report::json) std::fputs(stats_as_json(stats).c_str(), stderr);
  finish_log(log.get());
}

// After an option, a subcommand's name is a FILE.
void require_subcommand_first(const Command& command) {
  if (command.action != Command::Action::run || command.job.inputs.empty()) return;
  const std::string& first = command.job.inputs.front();
  if (std::ranges::count(subcommands(), first, &Subcommand::name) > 0 && !os::status_of(first)) {
    fail_usage("write {} as the first word, before any option", first);
  }
}

void execute(Command command) {
  require_subcommand_first(command);
  Job& job = command.job;
  job.processes.silence = milliseconds_in("LINEMILL_SILENCE_MS").value_or(job.processes.silence);
  job.checkpoint_interval =
      milliseconds_in("LINEMILL_CHECKPOINT_MS").value_or(job.checkpoint_interval);
  if (const char* level = std::getenv("LINEMILL_CPU")) simd::use_level(level);
  switch (command.action) {
    case Command::Action::run:
    case Command::Action::merge:
      return run_job(command);
    case Command::Action::serve:
      return serve(command);
    case Command::Action::help:
      return Destination("-", false).append({help_text()});
    case Command::Action::version:
      return Destination("-", false).append({version_text()});
  }
}

int report(const Error& error) {
  die_of_caught_signal();
  if (error.kind() == Error::Kind::closed_pipe) {
    die_of(SIGPIPE);
  } else {
    std::fprintf(stderr, "linemill: %s\n", error.what());
  }
  return error.kind() == Error::Kind::usage ? kWrongCommand : kFailed;
}

}  // namespace
}  // namespace linemill::cli

int main(int argc, char** argv) {
  using namespace linemill;
  os::occupy_standard_descriptors();
  os::lend_arguments_for_titles(argc, argv);
  try {
    cli::execute(cli::parse_arguments(argc, argv));
    return 0;
  } catch (...) {
    return cli::report(Failure::of(std::current_exception()).error());
  }
}
