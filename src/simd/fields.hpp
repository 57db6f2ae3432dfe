#pragma once

#include <cstddef>
#include <cstdint>
#include <linemill/line_writer.hpp>
#include <span>
#include <string_view>

#include "simd/scan.hpp"
#include "simd/slice.hpp"

// Kernels that find fields, and the records of quoted CSV.
namespace linemill::simd {

// What a scan of CSV carries from one 64 bytes to the next. It begins at the start of a record.
struct QuoteState {
  std::uint64_t inside = 0;       // all ones within a quoted field
  std::uint64_t may_open = 1;     // the last byte ended a field, or was a quote that counts
  std::uint64_t just_closed = 0;  // it was a closing quote
  std::uint64_t closed_cr = 0;    // it was a CR after a closing quote
  std::uint64_t malformed = 0;    // not 0 once text has followed a closing quote
};

// As find_all(), for the endings outside quotes. All texts but the last are whole multiples of 64.
Scan find_csv_records(std::string_view text, char separator, char eol, QuoteState& state,
                      std::uint32_t base, std::uint32_t* stops);

struct Splitting {
  enum class Kind { blanks, separator, csv };
  Kind kind;
  char separator;
  std::size_t enough;  // a row may be left once it has more than this many fields
};

// A row's fields as offsets in its text. With blanks, field k runs from edge 2k to edge 2k + 1;
// otherwise from edge k to the byte before edge k + 1.
struct Edges {
  std::uint32_t* edges;
  std::uint32_t* row_stops;  // for each row, where its edges stop
  std::uint8_t* malformed;   // for each row of CSV, whether its quotes are wrong
};

void split_rows(const detail::Lines& lines, std::size_t first, std::size_t count,
                const Splitting& splitting, const Edges& out);

inline constexpr std::size_t kAnyWidth = 0xffff'ffff;

// A shortcut for a few fields of ordinary rows: those that are well formed, have at most
// `most_fields` and have all of `indexes` in their first 128 bytes. Writes each row's pieces of the
// text, and returns how many such rows there were before another.
std::size_t pick_fields(const detail::Lines& lines, std::size_t first, std::size_t count,
                        const Splitting& splitting, std::span<const std::uint32_t> indexes,
                        std::size_t most_fields, Piece* out);

}  // namespace linemill::simd
