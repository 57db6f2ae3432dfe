#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace linemill::os {

// Lets each Child show its title in place of these arguments, which nothing may refer to any more.
// Without this call, a title is only the short name that `top` shows.
void lend_arguments_for_titles(int argc, char** argv);

// A forked copy of this process. It is killed when this object is destroyed, and when the thread
// that made it ends, in whatever way.
class Child {
 public:
  enum class Signals {
    end_it,   // SIGINT, SIGTERM and SIGHUP do what they do by default
    handled,  // the program's handlers run in the child too
  };

  // The child runs `body` and exits, without destructors or exit handlers.
  Child(const std::string& title, Signals signals, const std::function<void()>& body);
  Child(const Child&) = delete;
  ~Child() { kill(); }

  pid_t id() const { return id_; }
  bool has_ended() { return reap(false); }
  // Returns when it has ended. It has until `grace` is over to do so by itself, and true if it did.
  bool kill(std::chrono::milliseconds grace = {}) noexcept;

  // Once it has ended: "was killed by signal 9 (Killed)", say.
  std::string fate() const;
  std::uint64_t peak_memory() const { return peak_memory_; }

 private:
  bool reap(bool wait) noexcept;

  pid_t id_;
  bool ended_ = false;
  int status_ = 0;
  std::uint64_t peak_memory_ = 0;
};

}  // namespace linemill::os
