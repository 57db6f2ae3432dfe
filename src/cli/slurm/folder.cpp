#include "cli/slurm/folder.hpp"

#include <fcntl.h>

#include <algorithm>

#include "api/shard.hpp"
#include "base/checksum.hpp"
#include "base/numbers.hpp"
#include "cli/slurm/text.hpp"
#include "cli/stats_report.hpp"
#include "engine/shards/shard_folder.hpp"
#include "io/destination.hpp"
#include "os/paths.hpp"
#include "os/scratch.hpp"

namespace linemill::cli::slurm {
namespace {

// No word of the user's is ever part of this text, so none is ever parsed by a shell.
constexpr std::string_view kScript = R"sh(#!/bin/sh
# Arguments: the working folder, the shards' folder, their count (empty for the merge), linemill,
# and its arguments. Each has a + in front, since sbatch takes a lone colon for the start of another
# job, even here. What is evaluated to remove those holds only the arguments' numbers.
eval "set -- $(n=0; while [ "$((n += 1))" -le "$#" ]; do printf ' "${%d#+}"' "$n"; done)"

# Slurm itself falls back on /tmp, where the names would mean other files.
cd "$1" || exit
folder=$2 count=$3 linemill=$4 task=merge
shift 4
if [ -n "$count" ]; then
  task=$SLURM_ARRAY_TASK_ID
  set -- --shard "$task/$count" "$@"
fi
# The task may have run before, and been requeued.
true >"$folder/$task.status" || exit
# Slurm kills whatever outlives this shell, and linemill needs a moment to clean up.
trap : TERM
"$linemill" "$@" 2>"$folder/$task.stderr"
status=$?
echo "$status" >"$folder/$task.status"
exit "$status"
)sh";

constexpr const char* kScriptFile = "task.sh";
constexpr const char* kDigestFile = "submitted";

std::string file_of(unsigned task, std::string_view kind) {
  return task == kMerge ? fmt::format("merge.{}", kind) : fmt::format("{}.{}", task, kind);
}

void take_line(std::string_view line, Report& report) {
  const auto cut = [&](std::string_view prefix) {
    const bool found = line.starts_with(prefix);
    if (found) line.remove_prefix(prefix.size());
    return found;
  };
  if (line.starts_with('{')) {
    read_stats_json(line, report.stats);
  } else if (cut("linemill: warning: ")) {
    report.stats.warnings.emplace_back(line);
  } else if (cut("linemill: ") || report.status < 128U) {
    // Another's line is the shell's or the loader's, on why linemill did not start.
    report.message = line;
  }
}

std::string message_on_damage(const std::string& path) {
  try {
    kShardSeal.fail_damaged(path);
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

// Shards say themselves what job they are of, so any job may take the folder over.
Folder::Folder(const Tasks& tasks) : tasks_(tasks), checkpoint_(tasks.folder, {"slurm", {}, 0}) {}

std::string Folder::job_name() const {
  return "linemill-" + digest(os::real_path(tasks_.folder)).substr(0, 12);
}

bool Folder::has_had_jobs() const {
  return read(kDigestFile).has_value();
}

bool Folder::is_of_same_job() const {
  return read(kDigestFile) == tasks_.digest;
}

std::vector<unsigned> Folder::prepare(const Control& control) const {
  drop_damaged_shard(report_of(kMerge).message);
  forget(kMerge);
  const std::vector<unsigned> missing = missing_shards(tasks_.shard_job(), control);
  // From here on, a shard that has a file is finished.
  for (const Shard shard : shards_in(tasks_.folder)) {
    if (shard.count != tasks_.count || std::ranges::binary_search(missing, shard.number)) {
      os::remove(shard_path(tasks_.folder, shard));
    }
  }
  for (const unsigned number : missing) forget(number);
  write(kScriptFile, kScript);
  write(kDigestFile, tasks_.digest);
  return missing;
}

Words Folder::script_for_shards() const {
  return script(std::to_string(tasks_.count), tasks_.shard);
}

Words Folder::script_for_merge() const {
  return script("", tasks_.merge);
}

Words Folder::script(const std::string& count, const Words& arguments) const {
  Words words = {os::real_path(checkpoint_.path(kScriptFile)), os::real_path("."), tasks_.folder,
                 count, os::real_path("/proc/self/exe")};
  words.insert(words.end(), arguments.begin(), arguments.end());
  for (std::size_t i = 1; i < words.size(); ++i) words[i].insert(0, 1, '+');
  return words;
}

// Listing the folder also has NFS drop what it remembers of names that were not there.
unsigned Folder::finished_shards() const {
  return std::ranges::count(shards_in(tasks_.folder), tasks_.count, &Shard::count);
}

Report Folder::report_of(unsigned task) const {
  Report report;
  const auto status = read(file_of(task, "status"));
  report.has_started = status.has_value();
  if (status) report.status = parse_count(status->substr(0, status->find('\n')));
  const std::string text = read(file_of(task, "stderr")).value_or("");
  for (const std::string_view line : pieces_of(text, '\n')) take_line(line, report);
  return report;
}

// Only the merge reads all of a shard, so only it finds a block that is damaged.
void Folder::drop_damaged_shard(std::string_view message) const {
  for (const Shard shard : shards_in(tasks_.folder)) {
    const std::string path = shard_path(tasks_.folder, shard);
    if (message.ends_with(message_on_damage(os::name_of(path)))) os::remove(path);
  }
}

bool Folder::holds_work() const {
  // A shard's checkpoint, too, ends in its name.
  return std::ranges::any_of(os::names_in(tasks_.folder), [](const std::string& name) {
    return name.find("shard-") != std::string::npos;
  });
}

std::optional<std::string> Folder::read(const std::string& name) const {
  const std::string path = checkpoint_.path(name);
  if (!os::status_of(path)) return std::nullopt;
  return os::contents_of(os::File::open(path, O_RDONLY));
}

void Folder::write(const std::string& name, std::string_view text) const {
  Destination file(checkpoint_.path(name), false);
  file.append({text});
  file.commit();
}

void Folder::forget(unsigned task) const {
  for (const char* kind : {"status", "stderr"}) {
    os::remove_tree(checkpoint_.path(file_of(task, kind)));
  }
}

}  // namespace linemill::cli::slurm
