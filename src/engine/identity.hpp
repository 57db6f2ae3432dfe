#pragma once

#include <linemill/encoding.hpp>
#include <linemill/job.hpp>
#include <optional>
#include <string>
#include <vector>

// Tells whether a checkpoint or a shard belongs to a job. Both store these values, so a change to
// them needs a new format version and a migration.
namespace linemill {

// The time of the last change to the inode is there because, unlike the other, nobody can set it
// back. Names, devices and inode numbers are not, as they differ between boots and between nodes.
struct Stamp {
  // "-" is standard input.
  static Stamp of(const std::string& path);

  std::uint64_t size = 0;
  std::array<std::int64_t, 2> modified{};
  std::array<std::int64_t, 2> changed{};

  bool operator==(const Stamp&) const = default;
};
LINEMILL_RECORD(Stamp, size, modified, changed);

std::vector<Stamp> stamps_of(const std::vector<std::string>& paths);

// The index of the first input that differs between the two, if any does.
std::optional<std::size_t> first_difference(const std::vector<Stamp>& a,
                                            const std::vector<Stamp>& b);

// A digest of the steps and of every option that changes their result; not the steps themselves,
// since a pattern may be the very secret that the job removes. The steps' lists have been read.
std::string digest_of_steps(const Job& job);

// The same for how the result is written.
std::string digest_of_output(const Job& job);

}  // namespace linemill
