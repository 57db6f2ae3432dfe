#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace linemill {

// A lock around making parcels, whose holder can make them for those who wait instead of letting
// them in. Slow work with a large state, such as decompression, so stays in one core's cache, and
// does not stand still while the next worker wakes up.
template <class Parcel>
class Relay {
  struct Leave {
    void operator()(Relay* relay) const { relay->leave(); }
  };

 public:
  using Hold = std::unique_ptr<Relay, Leave>;

  // Work that takes less than this is not worth a sleep, nor a handing over.
  static constexpr std::chrono::microseconds kBrief{100};

  // Null if the holder has filled `parcel` instead. Without a parcel, it never is.
  [[nodiscard]] Hold enter(Parcel* parcel) {
    if (try_take() || poll()) return Hold(this);
    Waiter waiter{parcel, false, {}};
    std::unique_lock lock(mutex_);
    waiters_.push_back(&waiter);
    ++waiting_;
    waiter.woken.wait(lock, [&] { return waiter.is_served || try_take(); });
    if (waiter.is_served) return nullptr;
    remove(waiter);
    return Hold(this);
  }

  // For the holder. Swaps `made` for the parcel of one who waits, if there is such a one.
  bool hand_over(Parcel& made) {
    if (waiting_ == 0) return false;
    const std::lock_guard lock(mutex_);
    for (Waiter* const waiter : waiters_) {
      if (waiter->parcel == nullptr) continue;
      std::swap(*waiter->parcel, made);
      waiter->is_served = true;
      waiter->woken.notify_one();
      remove(*waiter);
      return true;
    }
    return false;
  }

 private:
  struct Waiter {
    Parcel* parcel;
    bool is_served;
    std::condition_variable woken;
  };

  bool try_take() { return !is_held_ && !is_held_.exchange(true); }

  // One at a time, so that a crowd of workers leaves the CPUs to the holder.
  bool poll() {
    if (has_poller_.exchange(true)) return false;
    const auto deadline = std::chrono::steady_clock::now() + kBrief;
    bool taken = false;
    while (!taken && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::yield();
      taken = try_take();
    }
    has_poller_ = false;
    return taken;
  }

  // A waiter counts itself before it tries the lock, so either it gets that or it is seen here.
  void leave() {
    is_held_ = false;
    if (waiting_ == 0) return;
    const std::lock_guard lock(mutex_);
    if (!waiters_.empty()) waiters_.front()->woken.notify_one();
  }

  void remove(Waiter& waiter) {
    std::erase(waiters_, &waiter);
    --waiting_;
  }

  std::atomic<bool> is_held_ = false;
  std::atomic<bool> has_poller_ = false;
  std::atomic<std::size_t> waiting_ = 0;
  std::mutex mutex_;
  std::vector<Waiter*> waiters_;
};

}  // namespace linemill
