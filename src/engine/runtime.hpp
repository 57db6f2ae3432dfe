#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <limits>
#include <linemill/control.hpp>
#include <linemill/job.hpp>
#include <mutex>

#include "base/budget.hpp"
#include "base/gate.hpp"
#include "io/reader.hpp"
#include "os/event.hpp"
#include "steps/stage.hpp"

namespace linemill {

// A job's limits, with the defaults filled in.
struct Limits {
  // Throws a usage Error.
  static Limits of(const Job& job);

  // Buffers above this size are freed after use, and lines above it are handled one at a time.
  std::size_t oversize() const { return 16 * block_size; }

  static constexpr unsigned kMostThreads = 1024;

  unsigned threads;
  unsigned most_workers;  // that the memory allows, for a job that gains from more than `threads`
  bool shares_cpus;       // with other processes of the job
  std::uint64_t memory;
  std::size_t block_size;
  Io io;
  std::size_t largest_block;  // that the memory allows every worker
};

// What the threads of one run share: its limits, its progress, and how it ends. Thread-safe.
class Runtime {
 public:
  Runtime(const TextOptions& text_options, const Limits& job_limits);

  ReadContext read_context() {
    return {budget, limits.block_size, stop_reading, bytes_read, limits.io, limits.largest_block};
  }
  StageContext stage_context() { return {text, gate, budget}; }

  // No block after this one is needed.
  void close_after(std::uint64_t sequence);
  // The job ends with this block: with `error`, or well if that is null. The earliest block counts.
  void end_at(std::uint64_t sequence, const std::exception_ptr& error);
  // The same when the block cannot be written. That comes before any stop that the block has.
  void fail_to_write(std::uint64_t sequence, const std::exception_ptr& error);
  // The job ends now, whatever its blocks are waiting for.
  void abort(const std::exception_ptr& error);
  void throw_if_failed();

  // Has check_output() look at this file.
  void watch_output(const os::File& output);
  // Aborts if the output is a pipe that has lost its reader.
  void check_output();

  void warn(std::string_view message);
  std::vector<std::string> warnings();

  Progress progress() const;

  const TextOptions text;
  const Limits limits;
  Budget budget;
  Gate gate;
  Log* log = nullptr;      // set before any worker starts
  os::Event stop_reading;  // set once no more input is needed
  os::Event aborted;       // set once no more output is needed either
  std::atomic<std::uint64_t> bytes_read = 0;
  std::atomic<std::uint64_t> bytes_total = kUnknown;

 private:
  static constexpr std::uint64_t kUnknown = std::numeric_limits<std::uint64_t>::max();

  const WorkClock::Clock::time_point start_ = WorkClock::Clock::now();
  std::mutex mutex_;
  std::uint64_t last_block_ = kUnknown;
  std::exception_ptr block_error_;
  std::exception_ptr abort_error_;
  os::File output_;
  std::vector<std::string> warnings_;
};

}  // namespace linemill
