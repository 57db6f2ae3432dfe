#pragma once

#include <atomic>
#include <cerrno>
#include <string_view>

namespace linemill::os {

// The seam for fault tests. The hook sees the name of each system call before it is made, and
// returns the errno to fail it with, or 0 to let it through.
using FaultHook = int (*)(std::string_view call);
inline std::atomic<FaultHook> fault_hook = nullptr;

// Makes a system call through the seam, again if it is interrupted. Returns -1 with errno set.
template <class Call>
auto attempt(std::string_view name, Call call) -> decltype(call()) {
  for (;;) {
    const FaultHook hook = fault_hook.load(std::memory_order_relaxed);
    const int fault = hook != nullptr ? hook(name) : 0;
    if (fault != 0) errno = fault;
    const auto result = fault != 0 ? -1 : call();
    if (result != -1 || errno != EINTR) return result;
  }
}

// Throws "SUBJECT: cannot ACTION: what errno says".
[[noreturn]] void throw_errno(std::string_view subject, std::string_view action);

// attempt(), and an Error about `subject` if it fails. `name` is part of its text, so a verb.
template <class Call>
auto require(std::string_view name, std::string_view subject, Call call) -> decltype(call()) {
  const auto result = attempt(name, call);
  if (result == -1) throw_errno(subject, name);
  return result;
}

}  // namespace linemill::os
