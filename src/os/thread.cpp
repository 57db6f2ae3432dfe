#include "os/thread.hpp"

#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <system_error>
#include <vector>

#include "base/error.hpp"

namespace linemill::os {

std::thread start_thread(std::function<void()> body) {
  // A thread inherits its creator's mask, so this leaves no moment in which it takes signals.
  struct Masked {
    Masked() {
      sigset_t blocked;
      sigfillset(&blocked);
      for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&blocked, fault);
      // Job control: a background job that uses the terminal must stop, not see an error.
      for (const int stop : {SIGTTIN, SIGTTOU}) sigdelset(&blocked, stop);
      pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    }
    ~Masked() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
    sigset_t previous{};
  } const masked;
  try {
    return std::thread(std::move(body));
  } catch (const std::system_error& error) {
    fail("cannot start a thread: {}; lower --threads", error.code().message());
  }
}

void move_to_another_cpu(std::thread& thread) noexcept {
  cpu_set_t allowed;
  const int here = sched_getcpu();
  if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(here, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) != 0) return;
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
}

void run_lanes(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<std::exception_ptr> failures(count + 1);
  const auto run = [&](std::size_t lane) {
    try {
      body(lane);
    } catch (...) {
      failures[lane] = std::current_exception();
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(count);
  try {
    for (std::size_t lane = 1; lane < count; ++lane) {
      move_to_another_cpu(threads.emplace_back(start_thread([&run, lane] { run(lane); })));
    }
    if (count > 0) run(0);
  } catch (...) {
    failures[count] = std::current_exception();
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void without_sigpipe(const std::function<void()>& write) {
  sigset_t pipe;
  sigset_t previous;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, &previous);
  if (sigismember(&previous, SIGPIPE) == 1) return write();
  try {
    write();
  } catch (...) {
    // The failed write has left the signal pending, to arrive as soon as it is unblocked.
    const timespec at_once{};
    sigtimedwait(&pipe, nullptr, &at_once);
    pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
    throw;
  }
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
}

}  // namespace linemill::os
