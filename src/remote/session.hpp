#pragma once

#include <atomic>
#include <condition_variable>
#include <map>

#include "engine/runtime.hpp"
#include "remote/link.hpp"

namespace linemill::remote {

// What a processor offers, and to whom.
struct Offer {
  std::shared_ptr<const TlsContext> tls;  // null for a job's own children
  std::string secret;                     // which their client has to know instead
  std::map<std::string, Step> steps;      // beside the built-in ones
  Limits limits;
  Log* log = nullptr;
};

// What a processor's sessions share. Thread-safe.
class Workshop {
 public:
  // A plan that has been set up. It lasts as long as one of its job's sessions.
  struct Work;

  explicit Workshop(Offer offered) : offer(std::move(offered)), budget(offer.limits.memory) {}

  std::shared_ptr<const Work> find(const std::string& job);
  void remember(const std::string& job, const std::shared_ptr<const Work>& work);

  // Calls `action` once fewer than limits.threads others are being called.
  void run_in_pool(const std::function<void()>& action);

  const Offer offer;
  Budget budget;

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Work>> works_;
  std::condition_variable vacancy_;
  unsigned running_ = 0;
};

// A processor's side of one connection.
class Session {
 public:
  using Clock = std::chrono::steady_clock;

  Session(os::File socket, Workshop& workshop) : workshop_(workshop), link_(std::move(socket)) {}

  // Returns when the connection has ended.
  void run() noexcept;

  // These are for the thread that watches the sessions.
  bool is_proven() const { return proven_; }
  bool has_ended() const { return ended_; }
  Clock::duration age() const { return Clock::now() - start_; }
  void beat_if_due();
  void cut() { os::shut_down(link_.file()); }

 private:
  std::shared_ptr<const Workshop::Work> greet();
  Frame await_request(Buffer<char>& room);
  void answer(FrameKind kind, std::string_view head = {},
              std::span<const std::string_view> bulk = {});
  void process_batches(const Workshop::Work& work);
  void refuse(const std::exception_ptr& reason) noexcept;

  Workshop& workshop_;
  Link link_;
  const Clock::time_point start_ = Clock::now();
  std::uint64_t oversize_ = 0;
  Clock::duration beat_{};  // set before the first beat is due
  std::atomic<Clock::time_point> next_beat_ = Clock::time_point::max();
  std::atomic<bool> proven_ = false;
  std::atomic<bool> ended_ = false;
};

}  // namespace linemill::remote
