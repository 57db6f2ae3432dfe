#include "format/line_framer.hpp"

#include <cstring>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/scan.hpp"

namespace linemill {
namespace {

constexpr std::string_view kCrEndings = "the lines end in CR and not in LF; use --eol cr";

}  // namespace

LineFramer::LineFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget)
    : skip_(job.skip),
      max_line_(job.max_line),
      oversize_(oversize),
      carry_(budget),
      oversize_lines_(gate),
      oversize_turn_(nullptr, {}) {}

void LineFramer::start_input() {
  left_to_skip_ = skip_;
  saw_ending_ = saw_cr_ = false;
}

Turnstile::Turn LineFramer::frame(Chunk& chunk, std::size_t whole, bool takes_all, bool in_quotes,
                                  Batch& batch) {
  const std::string_view bytes = chunk.view();
  if (takes_all) whole = bytes.size();
  Turnstile::Turn oversize(nullptr, {});
  if (whole == 0 && !takes_all) {
    // One byte of grace, for a CR that may turn out to be part of the ending.
    if (carry_size_ + bytes.size() > max_line_ + 1) {
      const std::string reason =
          too_long() + (in_quotes ? ", unless a quote in it never closes" : "");
      batch.stop_at({0, seems_cr_ended() ? std::string(kCrEndings) : reason, {}});
    } else {
      carry(bytes, batch.ticket);
    }
    return oversize;
  }
  batch.assign(join_carry(chunk, whole, batch.ticket));
  oversize = std::move(oversize_turn_);
  // If the buffers were swapped, the rest already lies in the carry's, which then does not move.
  const std::string_view rest = bytes.substr(whole);
  carry_size_ = rest.size();
  std::memmove(carry_.reserve(rest.size()), rest.data(), rest.size());
  if (chunk.last && seems_cr_ended()) batch.stop_at({0, std::string(kCrEndings), {}});
  return oversize;
}

void LineFramer::watch_for_cr_endings(std::string_view bytes) {
  if (saw_ending_) return;
  saw_ending_ = bytes.find('\n') != std::string_view::npos;
  saw_cr_ = saw_cr_ || (!saw_ending_ && bytes.find('\r') != std::string_view::npos);
}

std::uint64_t LineFramer::skip(Chunk& chunk, char eol) {
  if (eol == '\n') watch_for_cr_endings(chunk.view());
  if (left_to_skip_ == 0) return 0;
  const std::string_view bytes = chunk.view();
  const std::uint64_t skipped = std::min<std::uint64_t>(left_to_skip_, simd::count(bytes, eol));
  left_to_skip_ -= skipped;
  std::size_t size = left_to_skip_ > 0 ? bytes.size() : 0;
  for (std::uint64_t i = 0; left_to_skip_ == 0 && i < skipped; ++i) {
    size = bytes.find(eol, size) + 1;
  }
  chunk.bytes = chunk.bytes.subspan(size);
  return skipped;
}

// Returns the carried bytes followed by the chunk's first `size`, in memory that the chunk owns.
std::string_view LineFramer::join_carry(Chunk& chunk, std::size_t size, Ticket& ticket) {
  if (carry_size_ <= chunk.room_in_front()) {
    char* const start = chunk.bytes.data() - carry_size_;
    std::copy_n(carry_.data(), carry_size_, start);
    return {start, carry_size_ + size};
  }
  carry(chunk.view().substr(0, size), ticket);
  std::swap(carry_, chunk.buffer);
  return {chunk.buffer.data(), carry_size_};
}

void LineFramer::carry(std::string_view bytes, Ticket& ticket) {
  const std::size_t size = carry_size_ + bytes.size();
  if (size > oversize_ && !oversize_turn_) {
    oversize_turn_ = oversize_lines_.enter_at(oversize_count_++, ticket);
  }
  carry_size_ += bytes.copy(carry_.reserve(size, carry_size_) + carry_size_, bytes.size());
}

void LineFramer::check_lengths(Batch& batch) const {
  if (batch.original().size() <= max_line_) return;
  const Lines lines = batch.lines();
  for (std::size_t i = 0; i < lines.count; ++i) {
    if (lines.content(i).size() > max_line_)
      return batch.stop_at({batch.place_of(i), too_long(), {}});
  }
}

std::string LineFramer::too_long() const {
  return fmt::format("the line is longer than {}; raise --max-line", format_size(max_line_));
}

}  // namespace linemill
