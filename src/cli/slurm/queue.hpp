#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/slurm/tasks.hpp"

namespace linemill::cli::slurm {

// A job or a task of an array, as squeue shows it.
struct Entry {
  bool has_ended() const;
  // Whether it waits for something that no other job's end will bring.
  bool is_stuck() const;

  std::string job;     // for a task, the array's
  unsigned shard = 0;  // 0 for a merge
  std::string state;
  std::string nodes;
  std::string reason;  // why it is pending
};

// This user's Slurm jobs of one name. Going by the name finds also those whose submitter died
// before it learnt their numbers, and needs no accounting database. Failures are thrown in Slurm's
// words.
class Queue {
 public:
  // Every job gets the command's limits, and its --sbatch options.
  Queue(std::string name, const Command& command);

  const std::string& name() const { return name_; }

  // Returns the job's number. `script` is a path and its arguments.
  std::string submit(const Words& options, const Words& script);
  // Slurm forgets a job some minutes after its end.
  std::vector<Entry> entries() const;
  void cancel() const;

 private:
  std::string ask(const std::string& program, Words arguments) const;

  const std::string name_;
  Words options_;
  std::string cluster_;  // if sbatch has named one
};

}  // namespace linemill::cli::slurm
