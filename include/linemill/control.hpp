#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace linemill {

class Log;

struct Progress {
  std::uint64_t bytes_read = 0;
  std::optional<std::uint64_t> bytes_total;  // unknown if an input is a pipe
  double seconds = 0;
};

// How a caller watches and stops a run.
struct Control {
  // Called on the thread that called run(), at most ten times a second. If it throws, the job stops
  // and the exception reaches the caller.
  std::function<void(const Progress&)> progress;
  // Set it to true, from any thread or a signal handler, to end the job with
  // Error::Kind::cancelled. It must outlive the run.
  const std::atomic<bool>* cancel = nullptr;
  // Gets the run's start, its inputs and its end, and each block at the debug level.
  Log* log = nullptr;
};

struct Stats {
  std::uint64_t records_in = 0;
  std::uint64_t records_out = 0;
  std::uint64_t rejected = 0;
  std::uint64_t bytes_in = 0;     // as stored
  std::uint64_t bytes_out = 0;    // before any compression
  std::uint64_t peak_memory = 0;  // resident bytes of the whole process
  unsigned threads = 0;
  double seconds = 0;

  // Seconds, summed over the threads. These four do not overlap.
  double reading = 0;
  double in_steps = 0;
  double waiting = 0;
  double writing = 0;
  // The part of those that had to be done one block at a time, in input order.
  double in_turns = 0;

  // Where the rejected records are. Empty for a shard, which keeps them for the merge.
  std::string rejects_file;
  // What looks like a mistake though the job is done, such as a JSON key that no record had.
  std::vector<std::string> warnings;
};

}  // namespace linemill
