#pragma once

#include <atomic>
#include <cerrno>
#include <string_view>
#include <type_traits>

namespace linemill::os {

// The seam for fault tests. The hook sees the name of each system call before it is made, and
// returns the errno to fail it with, kShorten, or 0 to let it through.
using FaultHook = int (*)(std::string_view call);
inline std::atomic<FaultHook> fault_hook = nullptr;
inline constexpr int kShorten = -1;

// Sees each descriptor that is about to be synced, so that a test knows what a power loss spares.
using SyncHook = void (*)(int descriptor);
inline std::atomic<SyncHook> sync_hook = nullptr;
inline constexpr int kWholeFileSystem = -1;

inline void announce_sync(int descriptor) {
  if (const SyncHook hook = sync_hook.load(std::memory_order_relaxed)) hook(descriptor);
}

// Makes a system call through the seam, again if it is interrupted. Returns -1 with errno set.
// A call that moves bytes takes a function, which says how many of them to ask for.
template <class Call>
auto attempt(std::string_view name, Call call) {
  for (;;) {
    const FaultHook hook = fault_hook.load(std::memory_order_relaxed);
    const int fault = hook != nullptr ? hook(name) : 0;
    const auto make = [&] {
      if constexpr (std::is_invocable_v<Call>) {
        return call();
      } else {
        return call([&](std::size_t size) { return fault == kShorten ? (size + 1) / 2 : size; });
      }
    };
    if (fault > 0) errno = fault;
    const decltype(make()) result = fault > 0 ? -1 : make();
    if (result != -1 || errno != EINTR) return result;
  }
}

// Throws "SUBJECT: cannot ACTION: what errno says".
[[noreturn]] void throw_errno(std::string_view subject, std::string_view action);

// attempt(), and an Error about `subject` if it fails. `name` is part of its text, so a verb.
template <class Call>
auto require(std::string_view name, std::string_view subject, Call call) {
  const auto result = attempt(name, call);
  if (result == -1) throw_errno(subject, name);
  return result;
}

}  // namespace linemill::os
