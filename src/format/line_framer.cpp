#include "format/line_framer.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/scan.hpp"

namespace linemill {
namespace {

constexpr std::string_view kCrEndings = "the lines end in CR and not in LF; use --eol cr";

}  // namespace

LineFramer::LineFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget)
    : skip_(job.skip), max_line_(job.max_line), carry_(oversize, gate, budget) {}

void LineFramer::start_input() {
  left_to_skip_ = skip_;
  saw_ending_ = saw_cr_ = false;
}

Turnstile::Turn LineFramer::frame(Chunk& chunk, std::size_t whole, bool takes_all, bool in_quotes,
                                  Batch& batch) {
  const std::string_view bytes = chunk.view();
  if (whole > 0 || takes_all) {
    Turnstile::Turn oversize = carry_.complete(chunk, takes_all ? bytes.size() : whole, batch);
    if (chunk.last && seems_cr_ended()) batch.stop_at({0, std::string(kCrEndings), {}});
    return oversize;
  }
  // One byte of grace, for a CR that may turn out to be part of the ending.
  if (carry_.size() + bytes.size() > max_line_ + 1) {
    const std::string reason =
        too_long() + (in_quotes ? ", unless a quote in it never closes" : "");
    batch.stop_at({0, seems_cr_ended() ? std::string(kCrEndings) : reason, {}});
  } else {
    carry_.extend(bytes, batch.ticket);
  }
  return {nullptr, {}};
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
