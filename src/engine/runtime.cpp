#include "engine/runtime.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/compression.hpp"
#include "os/machine.hpp"

namespace linemill {

Limits Limits::of(const Job& job) {
  // A block, its rewritten copy and its index stay in one core's cache from read to write.
  constexpr std::size_t kUsualBlock = 512 * kKiB;
  constexpr std::size_t kSmallestChosenBlock = 4 * kKiB;
  // A worker's worst case, a block of empty lines, takes less than this many times the block.
  constexpr std::size_t kBlocksPerWorker = 64;

  if (job.max_line == 0 || job.max_line > 2 * kGiB) fail_usage("--max-line must be from 1 to 2G");
  if (job.block_size > kGiB) fail_usage("--block-size must be at most 1G");
  if (job.threads > kMostThreads) fail_usage("--threads must be at most {}", kMostThreads);
  if (job.memory != 0 && job.memory < kMiB) fail_usage("--memory must be at least 1M");

  Limits limits{};
  limits.io = job.io;
  limits.memory = job.memory != 0 ? job.memory : os::usable_memory() / 2;
  const std::uint64_t block_bytes = limits.memory / kBlocksPerWorker;
  limits.threads = std::clamp<std::uint64_t>(block_bytes / kSmallestChosenBlock, 1,
                                             job.threads != 0 ? job.threads : os::usable_cpus());
  // A file that is edited in place may turn out to have any compression.
  const Compression compression = job.in_place ? Compression::zstd : compression_named(job.output);
  const auto each = Packing::of(compression, job.level, limits.memory).worker_memory();
  const std::uint64_t compressors = each != 0 ? limits.memory / 2 / each : kMostThreads;
  limits.threads = std::clamp<std::uint64_t>(compressors, 1, limits.threads);
  limits.largest_block = block_bytes / limits.threads;
  limits.block_size = job.block_size != 0 ? job.block_size
                                          : std::min<std::size_t>(
                                                kUsualBlock, std::bit_floor(limits.largest_block));
  limits.most_workers = std::clamp<std::uint64_t>(
      std::min(block_bytes / limits.block_size, compressors), limits.threads, kMostThreads);
  return limits;
}

Runtime::Runtime(const TextOptions& text_options, const Limits& job_limits)
    : text(text_options),
      limits(job_limits),
      budget(limits.memory),
      gate(!limits.shares_cpus && limits.threads <= os::usable_cpus()) {}

void Runtime::close_after(std::uint64_t sequence) {
  gate.close_from(sequence + 1);
  stop_reading.set();
}

void Runtime::end_at(std::uint64_t sequence, const std::exception_ptr& error) {
  {
    const std::lock_guard lock(mutex_);
    if (sequence < last_block_ || (sequence == last_block_ && !block_error_)) {
      last_block_ = sequence;
      block_error_ = error;
    }
  }
  close_after(sequence);
}

void Runtime::fail_to_write(std::uint64_t sequence, const std::exception_ptr& error) {
  {
    const std::lock_guard lock(mutex_);
    if (sequence == last_block_) block_error_ = error;
  }
  end_at(sequence, error);
}

void Runtime::abort(const std::exception_ptr& error) {
  {
    const std::lock_guard lock(mutex_);
    if (!abort_error_) abort_error_ = error;
  }
  gate.close_from(0);
  stop_reading.set();
  aborted.set();
}

void Runtime::throw_if_failed() {
  const std::lock_guard lock(mutex_);
  if (abort_error_) std::rethrow_exception(abort_error_);
  if (block_error_) std::rethrow_exception(block_error_);
}

void Runtime::watch_output(const os::File& output) {
  const std::lock_guard lock(mutex_);
  output_ = os::File::duplicate(output.descriptor(), output.name());
}

void Runtime::check_output() {
  std::unique_lock lock(mutex_);
  if (!output_.is_open() || !output_.is_abandoned()) return;
  const Error error(output_.name() + ": nobody is reading it", Error::Kind::closed_pipe);
  lock.unlock();
  abort(std::make_exception_ptr(error));
}

void Runtime::warn(std::string_view message) {
  const std::lock_guard lock(mutex_);
  warnings_.push_back(printable(message));
}

std::vector<std::string> Runtime::warnings() {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

Progress Runtime::progress() const {
  Progress now;
  now.bytes_read = bytes_read;
  if (bytes_total != kUnknown) now.bytes_total = std::max(bytes_total.load(), now.bytes_read);
  now.seconds = std::chrono::duration<double>(WorkClock::Clock::now() - start_).count();
  return now;
}

}  // namespace linemill
