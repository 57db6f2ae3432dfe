#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "engine/runtime.hpp"

namespace linemill {

// Runs `action` on another thread, while this one serves `control`. Throws what ended the runtime.
void run_attended(Runtime& runtime, const Control& control, const std::function<void()>& action);

void throw_if_cancelled(const Control& control);

// Reports progress and calls `check` until `done` is set. Throws if the caller cancels.
void serve_control(const Control& control, const os::Event& done,
                   const std::function<void()>& check, const std::function<Progress()>& progress);

// Stands for one thread that watches many short jobs at once. They then run on the threads that
// start them, report no progress and measure no memory, all of which would take longer than their
// work. Thread-safe.
class Attendant {
 public:
  // Of the jobs that this thread starts; null if each has to be watched by itself.
  static Attendant*& of_this_thread() {
    thread_local Attendant* attendant = nullptr;
    return attendant;
  }

  // `action` does not throw.
  void attend(Runtime& runtime, const std::function<void()>& action) {
    std::unique_lock lock(mutex_);
    running_.insert(&runtime);
    lock.unlock();
    action();
    lock.lock();
    running_.erase(&runtime);
  }

  void abort_all(const std::exception_ptr& error) {
    const std::lock_guard lock(mutex_);
    for (Runtime* runtime : running_) runtime->abort(error);
  }

 private:
  std::mutex mutex_;
  std::set<Runtime*> running_;
};

}  // namespace linemill
