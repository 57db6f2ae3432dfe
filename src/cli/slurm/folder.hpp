#pragma once

#include <linemill/control.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/slurm/tasks.hpp"
#include "engine/resume/checkpoint.hpp"

namespace linemill::cli::slurm {

// Tasks have their shards' numbers.
inline constexpr unsigned kMerge = 0;

// What a task has left in the folder.
struct Report {
  bool has_started = false;
  std::optional<unsigned> status;  // as a shell gives it; none if the shell was killed too
  std::string message;
  Stats stats;
};

// Where the shards wait for their merge, with the batch script and each task's report. It is a
// checkpoint of the job, and is locked as one for as long as this object lives.
class Folder {
 public:
  explicit Folder(const Tasks& tasks);

  // The name of the Slurm jobs that write here.
  std::string job_name() const;
  bool has_had_jobs() const;
  // Whether the last submission was for the same command and files.
  bool is_of_same_job() const;

  // Gets ready for a submission, which no task may overlap. Returns the shards that are needed.
  std::vector<unsigned> prepare(const Control& control) const;
  // The batch script's path and arguments.
  Words script_for_shards() const;
  Words script_for_merge() const;

  unsigned finished_shards() const;
  Report report_of(unsigned task) const;
  // If that is what a merge's message says of a shard.
  void drop_damaged_shard(std::string_view message) const;

  // Whether a rerun would gain from it.
  bool holds_work() const;
  void remove() const { checkpoint_.remove(); }

 private:
  Words script(const std::string& count, const Words& arguments) const;
  std::optional<std::string> read(const std::string& name) const;
  void write(const std::string& name, std::string_view text) const;
  void forget(unsigned task) const;

  const Tasks& tasks_;
  const Checkpoint checkpoint_;
};

}  // namespace linemill::cli::slurm
