#include "os/child.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <span>
#include <thread>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/call.hpp"

namespace linemill::os {
namespace {

std::span<char> lent_arguments;

void set_title(const std::string& title) {
  prctl(PR_SET_NAME, title.c_str());
  if (lent_arguments.empty()) return;
  // The C library's name for the program, which syslog shows, points into the arguments.
  static std::string program = program_invocation_short_name;
  program_invocation_name = program_invocation_short_name = program.data();
  std::fill(lent_arguments.begin(), lent_arguments.end(), '\0');
  title.copy(lent_arguments.data(), lent_arguments.size() - 1);
}

void forget_handlers() {
  sigset_t ending;
  sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
    sigaddset(&ending, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &ending, nullptr);
}

}  // namespace

void lend_arguments_for_titles(int argc, char** argv) {
  if (argc > 0) lent_arguments = {argv[0], argv[argc - 1] + std::strlen(argv[argc - 1]) + 1};
}

Child::Child(const std::string& title, Signals signals, const std::function<void()>& body) {
  const pid_t parent = getpid();
  id_ = require("start", title, [] { return fork(); });
  if (id_ != 0) return;
  // The second test covers a parent that died before the first took effect.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  if (signals == Signals::end_it) forget_handlers();
  set_title(title);
  try {
    body();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

bool Child::reap(bool wait) noexcept {
  while (!ended_) {
    rusage usage{};
    const pid_t found = wait4(id_, &status_, wait ? 0 : WNOHANG, &usage);
    if (found == 0) break;
    // In a program that ignores SIGCHLD or reaps all its children, the answer is ECHILD.
    ended_ = found > 0 || errno != EINTR;
    peak_memory_ = usage.ru_maxrss * kKiB;
  }
  return ended_;
}

bool Child::kill(std::chrono::milliseconds grace) noexcept {
  constexpr auto kPause = std::chrono::milliseconds(2);
  for (; !has_ended() && grace.count() > 0; grace -= kPause) std::this_thread::sleep_for(kPause);
  if (ended_) return true;
  ::kill(id_, SIGKILL);
  reap(true);
  return false;
}

std::string Child::fate() const {
  if (!WIFSIGNALED(status_)) return fmt::format("exited with status {}", WEXITSTATUS(status_));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status_),
                     strsignal(WTERMSIG(status_)));
}

}  // namespace linemill::os
