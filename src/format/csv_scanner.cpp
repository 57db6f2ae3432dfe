#include "format/csv_scanner.hpp"

#include <algorithm>
#include <cstring>

namespace linemill {
namespace {

constexpr auto kNone = std::string_view::npos;

}  // namespace

std::size_t find_last(std::string_view bytes, char byte) {
  const void* found = bytes.empty() ? nullptr : memrchr(bytes.data(), byte, bytes.size());
  return found == nullptr ? kNone : static_cast<const char*>(found) - bytes.data();
}

CsvScanner::CsvScanner(std::string_view separator, char eol, std::string comment)
    : separator_(separator.empty() ? eol : separator[0]), eol_(eol), comment_(std::move(comment)) {}

// At the start of a record: reads as much as matches the prefix, which holds no quote or ending.
std::size_t CsvScanner::match_comment(std::string_view bytes) {
  std::size_t at = 0;
  for (; at < bytes.size() && comment_matched_ < comment_.size(); ++at, ++comment_matched_) {
    if (bytes[at] != comment_[comment_matched_]) break;
  }
  const bool whole = !comment_.empty() && comment_matched_ == comment_.size();
  if (!whole && at == bytes.size()) return at;
  const bool field_starts = comment_matched_ == 0 || comment_[comment_matched_ - 1] == separator_;
  mode_ = whole ? Mode::comment : field_starts ? Mode::may_open : Mode::unquoted;
  comment_matched_ = 0;
  return at;
}

std::size_t CsvScanner::through_next_record(std::string_view bytes) {
  std::size_t at = mode_ == Mode::record_start ? match_comment(bytes) : 0;
  std::size_t line_end = bytes.find(eol_, at);
  while (at < bytes.size()) {
    if (mode_ == Mode::quoted) {
      at = bytes.find('"', at);
      if (at++ == kNone) return 0;
      // A second quote would make this one half of an escaped pair, which is to open again.
      mode_ = Mode::may_open;
      continue;
    }
    if (line_end < at) line_end = bytes.find(eol_, at);
    const std::size_t quote =
        mode_ == Mode::comment ? kNone : bytes.substr(0, line_end).find('"', at);
    if (quote == kNone && line_end != kNone) {
      mode_ = Mode::record_start;
      return line_end + 1;
    }
    if (mode_ == Mode::comment) return 0;
    const std::size_t stop = std::min(quote, bytes.size());
    if (stop > at) mode_ = bytes[stop - 1] == separator_ ? Mode::may_open : Mode::unquoted;
    if (quote == kNone) return 0;
    if (mode_ == Mode::may_open) mode_ = Mode::quoted;
    at = quote + 1;
  }
  return 0;
}

std::size_t CsvScanner::last_certain_point(std::string_view bytes, std::size_t before) const {
  for (std::size_t last = find_last(bytes.substr(0, before), '"'); last != kNone;) {
    const std::size_t previous = bytes.find_last_not_of('"', last);
    if (previous == kNone) break;
    const bool is_whole_run = last + 1 < bytes.size() && bytes[last + 1] != '"';
    const bool after_text = bytes[previous] != separator_ && bytes[previous] != eol_;
    if (is_whole_run && after_text && (last - previous) % 2 == 1) return last + 1;
    last = find_last(bytes.substr(0, previous), '"');
  }
  return 0;
}

std::size_t CsvScanner::scan_from(std::size_t at, std::string_view bytes, std::size_t last_quote) {
  std::size_t end = 0;
  while (const std::size_t size = through_next_record(bytes.substr(at))) {
    end = at += size;
    // Past the last quote, every ending ends a record.
    if (last_quote == kNone || last_quote < at) end = at = find_last(bytes, eol_) + 1;
  }
  return end;
}

std::size_t CsvScanner::through_last_record(std::string_view bytes, std::size_t last_quote) {
  const Mode at_start = mode_;
  const std::size_t last_ending = find_last(bytes, eol_);
  if (comment_.empty() && last_quote != kNone && last_ending != kNone) {
    // Further and further back, until a record is found to end after the certain point.
    const std::size_t limit = std::min(last_ending, last_quote + 1);
    for (std::size_t back = 0; back < limit;) {
      const std::size_t certain = last_certain_point(bytes, limit - back);
      if (certain == 0) break;
      mode_ = Mode::unquoted;
      if (const std::size_t end = scan_from(certain, bytes, last_quote)) return end;
      back = 2 * (limit - certain) + 1;
    }
  }
  mode_ = at_start;
  return scan_from(0, bytes, last_quote);
}

}  // namespace linemill
