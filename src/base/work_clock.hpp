#pragma once

#include <array>
#include <chrono>
#include <utility>

namespace linemill {

enum class Phase { reading, steps, waiting, writing };

// Where one worker's time goes.
class WorkClock {
 public:
  using Clock = std::chrono::steady_clock;

  // Returns the phase that this ends.
  Phase enter(Phase phase) {
    const auto now = Clock::now();
    const double elapsed = std::chrono::duration<double>(now - std::exchange(since_, now)).count();
    seconds_[static_cast<int>(phase_)] += elapsed;
    if (turns_held_ > 0 && phase_ != Phase::waiting) in_turns_ += elapsed;
    return std::exchange(phase_, phase);
  }

  void begin_turn() {
    enter(phase_);
    ++turns_held_;
  }

  void end_turn() {
    enter(phase_);
    --turns_held_;
  }

  double seconds(Phase phase) const { return seconds_[static_cast<int>(phase)]; }
  double seconds_in_turns() const { return in_turns_; }

 private:
  Clock::time_point since_ = Clock::now();
  Phase phase_ = Phase::waiting;
  int turns_held_ = 0;
  std::array<double, 4> seconds_{};
  double in_turns_ = 0;
};

}  // namespace linemill
