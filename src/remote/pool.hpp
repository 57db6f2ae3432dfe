#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "engine/runtime.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"

namespace linemill::remote {

// How often a job may lose one processor and get it back.
inline constexpr unsigned kMostRecoveries = 5;

// A processor as its client sees it.
class Processor {
 public:
  virtual ~Processor() = default;

  // A new connection, on which nothing has been said. Thread-safe.
  virtual std::unique_ptr<Link> dial(const Patience& patience) const = 0;
  // Returns when it is worth dialling again, or else throws an Error that names the processor.
  // `was_up` is false if the failure was that of dialling.
  virtual void recover(const std::string& failure, bool was_up) = 0;
  // Whether a network may lie between, which takes more blocks in flight to fill.
  virtual bool is_distant() const = 0;
};

using Processors = std::vector<std::unique_ptr<Processor>>;

// A job's processors. Each block in flight has a connection to itself, and a worker that waits for
// it. Thread-safe.
class Pool {
 public:
  // Returns once at least one processor has taken the plan. Throws if none does, or if one refuses.
  Pool(Processors processors, const Plan& plan, std::string secret,
       std::chrono::milliseconds silence, Runtime& runtime);
  Pool(const Pool&) = delete;
  ~Pool() { close(); }

  // What it takes to keep the processors and their links busy.
  unsigned blocks_in_flight() const;

  // Has one of the plan's runs applied to the batch, by whichever processor will.
  void process(std::uint32_t run, Batch& batch);

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  enum class State { starting, up, recovering, gone };

  struct Member {
    std::unique_ptr<Processor> processor;
    std::thread keeper;  // which connects first, and again after each loss
    State state = State::starting;
    unsigned losses = 0;
    std::string failure;
    std::vector<std::unique_ptr<Link>> idle;
    unsigned wanted = 0;  // blocks in flight
    unsigned busy = 0;
    Seconds block_time{};
    Clock::time_point last_used;
  };

  struct Greeting {
    std::unique_ptr<Link> link;
    unsigned wanted;
  };

  class Lease;

  void await_start();
  void close() noexcept;
  Greeting open(const Processor& processor, const Patience& patience) const;
  void keep(Member& member) noexcept;
  std::string stay_up(Member& member, Greeting greeting);
  Member* choose();
  std::size_t count(State state) const;
  [[noreturn]] void fail_with_none_left() const;

  Runtime& runtime_;
  const std::chrono::milliseconds silence_;
  const std::string hello_;
  const std::string plan_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;  // a member's state
  std::condition_variable vacancy_;
  std::list<Member> members_;
  std::exception_ptr refusal_;
  std::atomic<bool> closing_ = false;
};

}  // namespace linemill::remote
