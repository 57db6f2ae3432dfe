#include "cli/signals.hpp"

#include <csignal>
#include <initializer_list>

namespace linemill::cli {
namespace {

std::atomic<bool> cancelled = false;
std::atomic<int> caught = 0;

void on_signal(int signal) {
  caught = signal;
  cancelled = true;
}

}  // namespace

const std::atomic<bool>& cancel_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, on_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  return cancelled;
}

void die_of_caught_signal() {
  if (caught != 0) die_of(caught);
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace linemill::cli
