#pragma once

#include <functional>
#include <thread>

namespace linemill::os {

// Starts a thread that takes no asynchronous signal. The program's handlers never run on it, and
// its writes report a closed pipe or a file size limit as errors instead of killing the process.
std::thread start_thread(std::function<void()> body);

}  // namespace linemill::os
