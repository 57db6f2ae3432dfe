#pragma once

#include <cstdint>
#include <linemill/job.hpp>
#include <string_view>

#include "base/gate.hpp"
#include "format/batch.hpp"
#include "format/carry.hpp"
#include "io/reader.hpp"

namespace linemill {

// Turns chunks into batches of whole lines, less those that --skip leaves out, and holds them to
// --max-line. It sees the chunks one at a time, in order.
class LineFramer {
 public:
  // See Carry for `oversize`.
  LineFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget);

  void start_input();

  // Takes what --skip leaves out off the chunk, and returns how many lines that is.
  std::uint64_t skip(Chunk& chunk, char eol);

  bool is_skipping() const { return left_to_skip_ > 0; }
  // Some whole lines will not be seen.
  void jump() { saw_ending_ = true; }

  // The chunk's first `whole` bytes end with a record; with `takes_all`, the rest is one too.
  // See Carry for the result.
  [[nodiscard]] Turnstile::Turn frame(Chunk& chunk, std::size_t whole, bool takes_all,
                                      Batch& batch);
  // Stops the batch at `place` if the unfinished record is too long already.
  void refuse_long_carry(Batch& batch, std::uint32_t place) const;

  // How many bytes have been read but are not yet in a batch.
  std::size_t carried() const { return carry_.size(); }

  // The part of the --max-line check that needs no order. Thread-safe.
  void check_lengths(Batch& batch) const;

 private:
  void watch_for_cr_endings(std::string_view bytes);
  bool seems_cr_ended() const { return saw_cr_ && !saw_ending_; }
  std::string too_long(std::string_view record, char eol) const;
  // One byte of grace, for a CR that may turn out to be part of the ending.
  std::size_t longest_carry() const { return max_line_ + 1; }

  std::uint64_t skip_;
  std::uint64_t max_line_;

  std::uint64_t left_to_skip_ = 0;
  bool saw_ending_ = false;
  bool saw_cr_ = false;
  Carry carry_;
};

}  // namespace linemill
