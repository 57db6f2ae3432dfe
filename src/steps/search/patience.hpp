#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

#include "os/machine.hpp"

namespace linemill {

// How much longer one worker's slow searches may take before their pattern has run away. It is kept
// from line to line, so that many lines that each take a second end the job like one that never
// ends.
class Patience {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  // For each subject that is long or has proved slow.
  void earn(std::size_t size) { left_ = std::min(left_ + kPerSubject, kMost) + size * kPerByte; }

  // Says whether any is left.
  bool spend(Seconds elapsed) {
    unsettled_ += elapsed;
    if (unsettled_ < kPerSubject) return true;
    // Time in which the thread did not run is not the pattern's fault. Asking takes a system call.
    const Seconds used = os::thread_cpu_time();
    left_ -= std::min(std::exchange(unsettled_, {}), used - std::exchange(used_, used));
    return left_ > Seconds();
  }

 private:
  static constexpr Seconds kMost{2};
  static constexpr Seconds kPerSubject{0.005};
  static constexpr Seconds kPerByte{200e-9};

  Seconds left_ = kMost;
  Seconds unsettled_{};
  Seconds used_{};
};

}  // namespace linemill
