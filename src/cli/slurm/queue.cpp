#include "cli/slurm/queue.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "cli/slurm/text.hpp"
#include "os/program.hpp"

namespace linemill::cli::slurm {
namespace {

// A user's filters would hide our jobs, and these two would change what sbatch does for us.
bool is_harmless(std::string_view variable) {
  return !variable.starts_with("SQUEUE_") && !variable.starts_with("SCANCEL_") &&
         variable != "SBATCH_WAIT" && variable != "SBATCH_ARRAY_INX";
}

std::string run(const Words& words) {
  const os::ProgramResult result = os::run_program(words, is_harmless);
  if (result.succeeded) return result.output;
  const auto lines = pieces_of(result.errors, '\n');
  if (lines.empty()) fail("{} failed without a message", words.front());
  fail("{}", abridged(fmt::to_string(fmt::join(lines, "; ")), 600));
}

// sbatch refuses --mem together with its other ways to ask for memory.
bool asks_for_memory(const Words& options) {
  return std::ranges::any_of(options,
                             [](auto& option) { return option.starts_with("--mem-per-"); }) ||
         std::getenv("SBATCH_MEM_PER_NODE") != nullptr ||
         std::getenv("SBATCH_MEM_PER_CPU") != nullptr;
}

}  // namespace

bool Entry::has_ended() const {
  constexpr std::string_view kFinal[] = {"BOOT_FAIL", "CANCELLED", "COMPLETED",     "DEADLINE",
                                         "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
                                         "REVOKED",   "TIMEOUT"};
  return std::ranges::count(kFinal, state) > 0;
}

bool Entry::is_stuck() const {
  return state == "PENDING" && (reason.starts_with("Partition") || reason.starts_with("Invalid") ||
                                reason == "BadConstraints");
}

// Of two options sbatch takes the later, so the user's come after these defaults.
Queue::Queue(std::string name, const Command& command) : name_(std::move(name)) {
  const Job& job = command.job;
  // The script redirects for itself: sbatch would take a path for a pattern.
  if (std::getenv("SBATCH_OUTPUT") == nullptr) options_.emplace_back("--output=/dev/null");
  if (job.threads != 0) options_.push_back(fmt::format("--cpus-per-task={}", job.threads));
  if (job.memory != 0 && !asks_for_memory(command.sbatch)) {
    // --memory bounds the buffers and tables, but not the code, the stacks or the allocator's
    // slack.
    const std::uint64_t buffers = job.memory / kMiB;
    options_.push_back(fmt::format("--mem={}M", buffers + buffers / 8 + 64));
  }
  options_.insert(options_.end(), command.sbatch.begin(), command.sbatch.end());
}

std::string Queue::submit(const Words& options, const Words& script) {
  Words words = {"sbatch"};
  // If the user's last option lacks its value, it takes --parsable, and the answer is refused.
  for (const Words& part :
       {options_, Words{"--parsable", "--job-name=" + name_}, options, script}) {
    words.insert(words.end(), part.begin(), part.end());
  }
  const std::string answer = run(words);
  // A site's wrapper may have its own say.
  for (const std::string_view line : pieces_of(answer, '\n')) {
    const auto parts = pieces_of(line, ';');
    if (parts.empty() || !parse_count(parts[0])) continue;
    if (parts.size() > 1) cluster_ = parts[1];
    return std::string(parts[0]);
  }
  fail("sbatch gave no job number; check each --sbatch");
}

std::string Queue::ask(const std::string& program, Words arguments) const {
  arguments.insert(arguments.begin(),
                   {program, "--name=" + name_, fmt::format("--user={}", getuid())});
  if (!cluster_.empty()) arguments.push_back("--clusters=" + cluster_);
  return run(arguments);
}

std::vector<Entry> Queue::entries() const {
  const std::string answer =
      ask("squeue", {"--noheader", "--all", "--array", "--states=all", "--format=%F|%K|%T|%N|%r"});
  std::vector<Entry> entries;
  for (const std::string_view line : pieces_of(answer, '\n')) {
    const auto parts = pieces_of(line, '|');
    if (parts.size() < 5 || !parse_count(parts[0])) continue;
    entries.push_back({std::string(parts[0]),
                       static_cast<unsigned>(parse_count(parts[1]).value_or(0)),
                       std::string(parts[2]), std::string(parts[3]), std::string(parts[4])});
  }
  return entries;
}

void Queue::cancel() const {
  ask("scancel", {});
}

}  // namespace linemill::cli::slurm
