#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linemill {

// Finds where CSV records end, in bytes that may arrive in any pieces. A quote opens a quoted field
// only at the start of a field; anywhere else outside one it is text.
class CsvScanner {
 public:
  // With no separator, each record is one field. Quotes in comment lines do not count.
  CsvScanner(std::string_view separator, char eol, std::string comment = {});

  // Reads up to the next record's end and returns the offset past it, or reads all and returns 0.
  std::size_t through_next_record(std::string_view bytes);

  // Reads all, and returns the offset past the last record's end, or 0. As a rule this looks at the
  // last few quotes only; `last_quote` is where the very last is, so that the search needs no turn.
  std::size_t through_last_record(std::string_view bytes, std::size_t last_quote);

  bool is_in_quotes() const { return mode_ == Mode::quoted; }

  // For starting in the middle, after text that is known to be outside quotes.
  void assume_unquoted() { mode_ = Mode::unquoted; }

  // Where the last odd run of quotes that follows ordinary text ends, within the first `before`
  // bytes, or 0. It closes a quoted field or is text, so the bytes after it are outside quotes
  // whatever came earlier. Not to be trusted if there may be comments.
  std::size_t last_certain_point(std::string_view bytes, std::size_t before) const;

 private:
  enum class Mode : std::uint8_t { record_start, may_open, unquoted, quoted, comment };

  std::size_t match_comment(std::string_view bytes);
  std::size_t scan_from(std::size_t at, std::string_view bytes, std::size_t last_quote);

  char separator_;
  char eol_;
  std::string comment_;
  Mode mode_ = Mode::record_start;
  std::size_t comment_matched_ = 0;
};

// The offset of the last `byte`, or npos.
std::size_t find_last(std::string_view bytes, char byte);

}  // namespace linemill
