#include "os/thread.hpp"

#include <csignal>
#include <system_error>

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

}  // namespace linemill::os
