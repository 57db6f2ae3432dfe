#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>

#include "base/work_clock.hpp"

namespace linemill {

// A block's place in the input, and the clock of the worker that holds it.
struct Ticket {
  std::uint64_t sequence = 0;
  // The job's last block may go round several times, with a piece of a long result each time. The
  // turnstiles then stay open for it until the last piece.
  bool continues = false;
  std::uint64_t piece = 0;
  WorkClock clock;
};

// Unwinds a worker whose block comes after the point at which the job ends.
struct Abandoned {};

// The one place where workers wait for each other, and so the one place to release them.
class Gate {
 public:
  // Spinning pays only while every worker has a CPU to itself.
  explicit Gate(bool spin) : spin_(spin) {}

  // Blocks from `sequence` on are abandoned. Earlier ones still finish, so that what a job writes
  // and reports does not depend on which worker was faster.
  void close_from(std::uint64_t sequence);
  bool admits(std::uint64_t sequence) const { return sequence < closed_from_.load(); }

 private:
  friend class Turnstile;

  // Sleepers are spread over rooms by their position, so that a turn wakes only its successor.
  struct Room {
    std::mutex mutex;
    std::condition_variable changed;
    void wake();
  };
  Room& room(std::uint64_t position) { return rooms_[position % rooms_.size()]; }

  bool spin_;
  std::atomic<std::uint64_t> closed_from_ = std::numeric_limits<std::uint64_t>::max();
  std::array<Room, 64> rooms_;
};

// Lets blocks through one at a time, in input order. Every block must pass each turnstile exactly
// once, even when it is empty, or its successors wait for ever.
class Turnstile {
  struct Leave {
    Ticket* ticket;
    void operator()(Turnstile* turnstile) const;
  };

 public:
  // Lasts until it is destroyed or reset. One that an exception ends closes the gate behind it,
  // since the state that it guards may be half changed.
  using Turn = std::unique_ptr<Turnstile, Leave>;

  explicit Turnstile(Gate& gate) : gate_(gate) {}

  // Throws Abandoned if the gate closes on this block.
  [[nodiscard]] Turn enter(Ticket& ticket);
  // For a turnstile that only some blocks pass: `position` counts those. The turn may be handed to
  // another worker, and is not timed.
  [[nodiscard]] Turn enter_at(std::uint64_t position, Ticket& ticket);

 private:
  void wait(std::uint64_t position, Ticket& ticket);

  Gate& gate_;
  std::atomic<std::uint64_t> next_ = 0;
};

}  // namespace linemill
