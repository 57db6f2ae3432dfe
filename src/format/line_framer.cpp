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

Turnstile::Turn LineFramer::frame(Chunk& chunk, std::size_t whole, bool takes_all, Batch& batch) {
  const std::string_view bytes = chunk.view();
  if (whole > 0 || takes_all) {
    Turnstile::Turn oversize = carry_.complete(chunk, takes_all ? bytes.size() : whole, batch);
    if (chunk.last && seems_cr_ended() && batch.original().size() <= max_line_) {
      batch.stop_at({0, std::string(kCrEndings), {}});
    }
    return oversize;
  }
  const std::size_t room = longest_carry() + 1 - std::min(carry_.size(), longest_carry() + 1);
  carry_.extend(bytes.substr(0, room), batch.ticket);
  refuse_long_carry(batch, 0);
  return {nullptr, {}};
}

void LineFramer::refuse_long_carry(Batch& batch, std::uint32_t place) const {
  if (carry_.size() > longest_carry())
    batch.stop_at({place, too_long(carry_.view(), batch.eol()), {}});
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
      return batch.stop_at({batch.place_of(i), too_long(lines.content(i), batch.eol()), {}});
  }
}

// Only the record's start is sure to have been read, so the message depends on that alone.
std::string LineFramer::too_long(std::string_view record, char eol) const {
  const auto has = [&](char byte) { return record.substr(0, max_line_).find(byte) != record.npos; };
  return fmt::format("the line is longer than {}; raise --max-line{}", format_size(max_line_),
                     has(eol)                   ? ", unless a quote in it never closes"
                     : eol == '\n' && has('\r') ? ", or use --eol cr if its CRs end lines"
                                                : "");
}

}  // namespace linemill
