#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/budget.hpp"
#include "format/layout.hpp"

// What the first rows of a table say about how it was saved.
namespace linemill {

inline constexpr std::size_t kSampleRows = 20;

// The first bytes of an input.
struct Sample {
  std::string_view bytes;
  bool is_final;  // no more will be added, as the input or the room for it has ended
  bool is_whole;  // the input has ended
};

struct SampleRow {
  std::string_view content;
  std::string_view ending;
  bool is_comment;
};

// Takes rows off a sample.
class SampleRows {
 public:
  SampleRows(Sample sample, const Layout& layout, char eol, std::string_view comment)
      : sample_(sample),
        quoted_(layout.format == Format::csv),
        separator_(layout.separator),
        eol_(eol),
        comment_(comment) {}

  // Nothing once the whole rows are used up.
  std::optional<SampleRow> next();
  std::string_view rest() const { return sample_.bytes; }

 private:
  Sample sample_;
  bool quoted_;
  std::string separator_;
  char eol_;
  std::string_view comment_;
};

// These return nothing while the sample is too short to tell.

// Whether lines end in CR alone: no LF stands outside quotes before the twentieth CR that does,
// except as the last byte. Throws an Error if the two are mixed.
std::optional<bool> has_cr_endings(Sample sample, Format format);

// Empty if there is one column. Throws an Error if two separators fit equally well.
std::optional<std::string> find_separator(Sample sample, char eol, std::string_view comment,
                                          Budget& budget);

// The separator that a first line like "sep=;" names.
std::optional<char> declared_separator(std::string_view line);

// Whether a row of CSV or TSV has no filled cell.
bool is_blank_row(std::string_view row, char separator, bool quoted);

}  // namespace linemill
