#pragma once

#include <atomic>

namespace linemill::cli {

// Makes SIGINT, SIGTERM and SIGHUP set the returned flag instead of ending the process, so that a
// job can clean up. A signal that is being ignored, as under nohup, stays ignored.
const std::atomic<bool>& cancel_on_signals();

// Ends the process by the signal that was caught, if any, so that a calling shell stops too.
void die_of_caught_signal();

void die_of(int signal);

}  // namespace linemill::cli
