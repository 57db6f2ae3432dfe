#pragma once

#include <functional>
#include <thread>

namespace linemill::os {

// Starts a thread that takes no asynchronous signal. The program's handlers never run on it, and
// its writes report a closed pipe or a file size limit as errors instead of killing the process.
std::thread start_thread(std::function<void()> body);

// Moves a new thread off the caller's CPU, if it is there, and leaves it free to run anywhere. A
// scheduler that saves power can take 10 ms to do so, which is all of a job of 100 MB.
void move_to_another_cpu(std::thread& thread) noexcept;

// Calls `body` with each number below `count`, all at once and 0 on this thread. When all have
// returned, throws what the lowest that failed threw.
void run_lanes(std::size_t count, const std::function<void(std::size_t)>& body);

// Runs `write` on the caller's thread, where a closed pipe then is an Error and no SIGPIPE.
void without_sigpipe(const std::function<void()>& write);

}  // namespace linemill::os
