#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/shards/shard_file.hpp"

namespace linemill {

inline constexpr unsigned kMostShards = 1'000'000;

std::string shard_path(const std::string& folder, Shard shard);

// The shards that a folder has files for, by count and then by number.
std::vector<Shard> shards_in(const std::string& folder);

// Ascending numbers as people and sbatch write them: "2,5-7".
std::string as_ranges(std::span<const unsigned> numbers);

// Shards that make up one whole job.
struct ShardSet {
  // Throws an Error that names what is missing, damaged or of another job. The frames' checksums
  // are for whoever reads them.
  static ShardSet of_folder(const std::string& folder);
  // One that is all of its job.
  static ShardSet of_file(const std::string& path);

  struct Member {
    std::string path;
    Share share;
    std::uint64_t lines_above = 0;  // in the input where it begins
  };

  ShardedJob job;
  std::vector<Member> members;
  bool names_rejects = false;  // whether the job's file of rejects is this user's own choice
  // The last shard's: only it is sure to have read far enough to know them.
  std::string layout;
  char eol = '\n';
};

}  // namespace linemill
