#pragma once

#include <chrono>

#include "os/file.hpp"

namespace linemill::os {

// A flag that stays set, and that can be waited for together with a descriptor. Thread-safe.
class Event {
 public:
  Event();

  void set() const noexcept;
  // Whether the event was set before the time ran out.
  bool wait(std::chrono::milliseconds timeout) const noexcept;

  int descriptor() const { return file_.descriptor(); }

 private:
  File file_;
};

}  // namespace linemill::os
