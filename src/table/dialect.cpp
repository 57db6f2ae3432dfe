#include "table/dialect.hpp"

#include <algorithm>
#include <map>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "format/csv_scanner.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

constexpr std::string_view kCandidates = ",;\t|";

// How well a separator fits: the most rows that have one width above 1, and that width.
struct Fit {
  char separator;
  std::pair<std::size_t, std::size_t> rows_and_width;
  bool commas_are_decimal = true;
};

// Commas within quotes say nothing about the separator.
bool has_only_decimal_commas(std::string_view row) {
  bool quoted = false;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i] == '"') quoted = !quoted;
    if (row[i] != ',' || quoted) continue;
    if (i == 0 || i + 1 == row.size() || !is_digit(row[i - 1]) || !is_digit(row[i + 1]))
      return false;
  }
  return true;
}

std::optional<Fit> fit_of(char separator, Sample sample, char eol, std::string_view comment,
                          Budget& budget) {
  Layout layout;
  layout.format = Format::csv;
  layout.separator = separator;
  Fit fit{separator, {}};
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t count = 0;
  for (SampleRows rows(sample, layout, eol, comment); count < kSampleRows;) {
    const auto row = rows.next();
    if (!row && !sample.is_final) return std::nullopt;
    if (!row) break;
    if (row->is_comment || row->content.empty()) continue;
    ++count;
    if (row->content.find(separator) == std::string_view::npos) continue;
    fit.commas_are_decimal = fit.commas_are_decimal && has_only_decimal_commas(row->content);
    const auto values = values_of(layout, row->content, budget);
    if (values && values->size() > 1) ++rows_of_width[values->size()];
  }
  for (const auto& [width, rows] : rows_of_width) {
    if (2 * rows >= count) fit.rows_and_width = std::max(fit.rows_and_width, {rows, width});
  }
  return fit;
}

}  // namespace

std::optional<SampleRow> SampleRows::next() {
  std::string_view& bytes = sample_.bytes;
  const bool is_comment = !comment_.empty() && bytes.starts_with(comment_);
  std::size_t size = quoted_ && !is_comment
                         ? CsvScanner(separator_, eol_).through_next_record(bytes)
                         : bytes.find(eol_) + 1;
  const bool ended = size != 0;
  if (!ended && (!sample_.is_whole || bytes.empty())) return std::nullopt;
  if (!ended) size = bytes.size();
  const std::string_view row = bytes.substr(0, size);
  bytes.remove_prefix(size);
  const std::size_t content = size - (!ended ? 0 : row.ends_with("\r\n") && eol_ == '\n' ? 2 : 1);
  return SampleRow{row.substr(0, content), row.substr(content), is_comment};
}

std::optional<bool> has_cr_endings(Sample sample, Format format) {
  // The separator is not known yet, so a quote opens after any that it may be.
  std::size_t crs = 0;
  std::size_t lone_crs = 0;  // with text after them
  bool quoted = false;
  bool may_open = true;
  for (std::size_t at = 0; at < sample.bytes.size(); ++at) {
    const char byte = sample.bytes[at];
    const bool toggles = format == Format::csv && byte == '"' && (quoted || may_open);
    quoted = quoted != toggles;
    may_open = toggles || byte == '\r' || kCandidates.find(byte) != std::string_view::npos;
    if (byte != '\r' && byte != '\n') lone_crs = crs;
    if (quoted) continue;
    if (byte == '\n' && lone_crs == 0) return false;
    if (lone_crs >= kSampleRows) return true;
    if (byte == '\n') {
      // Editors add an LF to a file of CRs when they save it.
      if (at + 1 == sample.bytes.size())
        return sample.is_final ? std::optional(true) : std::nullopt;
      if (lone_crs == 1) return false;
      fail("some lines end in CR and others in LF; mend that with --plain --replace '\\r' '\\n'");
    }
    crs += byte == '\r' ? 1 : 0;
  }
  return sample.is_final ? std::optional(crs > 0) : std::nullopt;
}

std::optional<std::string> find_separator(Sample sample, char eol, std::string_view comment,
                                          Budget& budget) {
  std::vector<Fit> fits;
  for (const char separator : kCandidates) {
    const auto fit = fit_of(separator, sample, eol, comment, budget);
    if (!fit) return std::nullopt;
    fits.push_back(*fit);
  }
  if (fits[1].rows_and_width.first > 0 && fits[0].commas_are_decimal) fits[0].rows_and_width = {};
  std::sort(fits.begin(), fits.end(), [](const Fit& a, const Fit& b) {
    if (a.rows_and_width != b.rows_and_width) return a.rows_and_width > b.rows_and_width;
    return kCandidates.find(a.separator) < kCandidates.find(b.separator);
  });
  if (fits[0].rows_and_width.first == 0) return "";
  if (fits[0].rows_and_width == fits[1].rows_and_width) {
    const auto shown = [](char separator) {
      return separator == '\t' ? "\\t" : std::string(1, separator);
    };
    fail("the separator may be '{}' or '{}'; name it with -d", shown(fits[0].separator),
         shown(fits[1].separator));
  }
  return std::string(1, fits[0].separator);
}

std::optional<char> declared_separator(std::string_view line) {
  if (line.size() == 7 && line.front() == '"' && line.back() == '"') line = line.substr(1, 5);
  const bool declares = line.size() == 5 && (line.starts_with("sep=") || line.starts_with("SEP=") ||
                                             line.starts_with("Sep="));
  return declares && line[4] != '"' ? std::optional(line[4]) : std::nullopt;
}

bool is_blank_row(std::string_view row, char separator, bool quoted) {
  for (std::size_t at = 0;; ++at) {
    if (quoted && row.substr(at).starts_with("\"\"")) at += 2;
    if (at == row.size()) return true;
    if (row[at] != separator) return false;
  }
}

}  // namespace linemill
