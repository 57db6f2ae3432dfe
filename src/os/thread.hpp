#pragma once

#include <functional>
#include <thread>

namespace linemill::os {

// Starts a thread that takes no asynchronous signal. The program's handlers never run on it, and
// its writes report a closed pipe or a file size limit as errors instead of killing the process.
std::thread start_thread(std::function<void()> body);

// Runs `write` on the caller's thread, where a closed pipe then is an Error and no SIGPIPE.
void without_sigpipe(const std::function<void()>& write);

}  // namespace linemill::os
