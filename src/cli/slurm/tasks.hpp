#pragma once

#include <linemill/control.hpp>
#include <string>
#include <vector>

#include "cli/options.hpp"

namespace linemill::cli::slurm {

using Words = std::vector<std::string>;

// A command with --slurm, divided into the commands that do its work.
struct Tasks {
  // Throws whatever a shard or the merge would refuse at its start, before time in a queue is spent
  // on finding that out. Leaves no file behind.
  static Tasks of(const Command& command, const Control& control);

  // What `shard` asks for, as the first of its kind.
  Job shard_job() const;

  unsigned count = 0;
  std::string folder;  // for the shards and the tasks' reports
  // The arguments of linemill, for a shard without its --shard.
  Words shard;
  Words merge;
  // Whether the merge writes to a stream, which no node could reach.
  bool merges_here = false;
  // Stands for all that the result depends on.
  std::string digest;
};

// What these arguments of linemill ask for.
Command parse_words(Words words);

}  // namespace linemill::cli::slurm
