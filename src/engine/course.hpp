#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "format/snapshot.hpp"

namespace linemill {

// How a run differs from one that does a whole job in one go.
struct Course {
  // Where it begins, and in what state.
  Snapshot start;
  // Where it ends. The last batch then carries a snapshot.
  std::optional<Place> end;
  // How often another batch does. If set, so does the one that ends the job well.
  std::optional<std::chrono::milliseconds> snapshot_interval;
  // Whether the batches are stored for a later run to finish, with their rejects and with the rows
  // that are no records still set aside.
  bool stores_batches = false;
  // For an error in the input where a shard began: the lines above its share, unless counting them
  // would take long.
  std::function<std::optional<std::uint64_t>()> count_lines_above;
  std::uint64_t share_offset = 0;
};

// Tells a source when a batch should carry a snapshot. Not thread-safe.
class SnapshotClock {
 public:
  explicit SnapshotClock(const Course& course) : interval_(course.snapshot_interval) {}

  bool take_if_due() {
    if (!interval_) return false;
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < *interval_) return false;
    last_ = now;
    return true;
  }

 private:
  std::optional<std::chrono::milliseconds> interval_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace linemill
