#pragma once

#include <atomic>

#include "engine/course.hpp"
#include "engine/runtime.hpp"
#include "format/block_framer.hpp"
#include "table/record_framer.hpp"

namespace linemill {

// Turns the chunks of a job's inputs into batches, and drops what lies outside the run's course.
//
// A run that begins in the middle still reads the top of its input, and of earlier ones until it
// has the layout. So nothing that the first rows tell has to be stored or handed on.
class InputFramer {
 public:
  struct Arrival : RecordFramer::Arrival {
    std::uint64_t input = 0;
    bool is_records = false;
    bool has_chunk = true;  // or else it only ends a course that has no input of its own
  };

  InputFramer(const Job& job, const Course& course, std::size_t input_count, Runtime& runtime);

  // Thread-safe.
  void prepare(const Chunk& chunk, Arrival& arrival) const;
  // One chunk at a time, in order. See LineFramer for the result.
  [[nodiscard]] Turnstile::Turn frame(Chunk& chunk, const Arrival& arrival, Batch& batch);
  // Thread-safe.
  void finish(Batch& batch, const Arrival& arrival, BlockFramer::Room& room) const;

  // How many bytes have been read but are not yet in a batch.
  std::size_t carried() const { return is_records_ ? blocks_.carried() : text_.carried(); }

  // These two tell a source what it need not read. Thread-safe.
  bool has_layout() const { return has_layout_; }
  bool is_past_top_of(std::uint64_t input) const { return tops_passed_ > input; }

 private:
  bool read_top(Chunk& chunk, const Arrival& arrival, Batch& batch);
  void cut_front(Chunk& chunk, const Batch& batch);
  bool cut_back(Chunk& chunk, std::uint64_t input) const;
  void consider_snapshot(const Chunk& chunk, std::uint64_t input, Batch& batch);
  void check_for_commas(const Batch& batch);

  const Place from_;
  const std::optional<Place> to_;
  const std::size_t input_count_;
  Runtime& runtime_;
  bool checks_for_commas_;
  SnapshotClock clock_;

  RecordFramer text_;
  BlockFramer blocks_;
  bool is_records_ = false;
  std::atomic<bool> has_layout_ = false;
  std::atomic<std::uint64_t> tops_passed_ = 0;
};

}  // namespace linemill
