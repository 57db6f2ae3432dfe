#include "table/head_reader.hpp"

#include <algorithm>

#include "base/append.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "format/batch.hpp"
#include "table/decimal.hpp"
#include "table/delimited.hpp"

namespace linemill {
namespace {

// How much of an input's rows is looked at, and how much may stand above them.
constexpr std::size_t kWindow = 4 * kMiB;
constexpr std::size_t kLongestLead = 64 * kMiB;

// A row near the top, and where it ends.
struct Candidate {
  Aside row;
  std::size_t end;
  std::uint64_t lines_through;
  bool is_blank;
  std::optional<std::vector<std::string>> cells;

  bool is_row() const { return row.kind != Aside::Kind::comment && !is_blank; }
  bool fills_more_than_first() const {
    return cells &&
           std::any_of(cells->begin() + 1, cells->end(), [](auto& cell) { return !cell.empty(); });
  }
  bool holds_number() const {
    return std::any_of(cells->begin(), cells->end(),
                       [](auto& cell) { return Decimal::parse(trimmed(cell), true).has_value(); });
  }
};

std::uint64_t lines_in(const SampleRow& row, char eol) {
  return std::count(row.content.begin(), row.content.end(), eol) + 1;
}

}  // namespace

HeadReader::HeadReader(const Job& job, Format format, Budget& budget)
    : header_(job.header),
      comment_(job.comment),
      job_eol_(ending_byte(job.text.eol)),
      budget_(budget),
      eol_(job_eol_),
      held_(budget) {
  model_.format = format;
  model_.separator = format == Format::tsv ? "\t" : job.separator;
  model_.wants_header = format == Format::jsonl ? header_ != Header::absent : wants_header();
}

bool HeadReader::wants_header() const {
  if (model_.format == Format::jsonl) return false;
  return model_.format == Format::plain ? header_ == Header::present : header_ != Header::absent;
}

void HeadReader::start_input(std::string_view name, bool has_mark, bool is_last) {
  if (std::exchange(is_first_, false)) model_.mark = has_mark;
  model_.input_name = name;
  is_last_ = is_last;
  eol_ = job_eol_;
  const bool is_sheet = model_.format == Format::csv || model_.format == Format::tsv;
  ending_known_ = !is_sheet || eol_ != '\n';
  top_taken_ = model_.format != Format::csv && !wants_header();
  rows_start_ = 0;
  if (top_taken_ && !layout_) layout_ = std::make_shared<Layout>(model_);
}

// Adds the chunk to the bytes held, and says whether they are worth another look.
bool HeadReader::gather(const Chunk& chunk) {
  append_to(held_, held_size_, chunk.view());
  const bool due =
      held_size_ >= next_attempt_ || chunk.last || (chunk.stalled && held_size_ < kMiB);
  if (due) next_attempt_ = held_size_ + held_size_ / 2;
  return due;
}

void HeadReader::give_back(Chunk& chunk, std::size_t from) {
  const std::size_t size = held_size_ - from;
  if (size <= chunk.bytes.size()) {
    chunk.bytes = chunk.bytes.last(size);
  } else {
    std::copy_n(held_.data() + from, size, chunk.prepare(size).data());
  }
  held_size_ = next_attempt_ = 0;
  if (held_.capacity() > kMiB) held_.release();
}

Sample HeadReader::sample_from(std::size_t start, const Chunk& chunk) const {
  const std::size_t end = std::min(held_size_, rows_start_ + kWindow);
  return {{held_.data() + start, end - start},
          chunk.last || end < held_size_,
          chunk.last && end == held_size_};
}

bool HeadReader::find_ending(Chunk& chunk) {
  if (ending_known_) return true;
  std::optional<bool> cr;
  try {
    if (gather(chunk)) cr = has_cr_endings(sample_from(0, chunk), model_.format);
  } catch (const Error& error) {
    fail("{}: {}", model_.input_name, error.what());
  }
  if (!cr) return false;
  if (*cr) eol_ = '\r';
  give_back(chunk, 0);
  return ending_known_ = true;
}

bool HeadReader::take_top(Chunk& chunk, std::uint64_t& lines, std::vector<Aside>& asides) {
  if (top_taken_) return true;
  try {
    auto top = gather(chunk) ? read_top(chunk, lines) : std::nullopt;
    if (!top) return false;
    lines = top->lines;
    give_back(chunk, top->size);
    adopt(std::move(top->layout), asides);
  } catch (const Error& error) {
    fail("{}: {}", model_.input_name, error.what());
  }
  return top_taken_ = true;
}

std::optional<HeadReader::Top> HeadReader::read_top(const Chunk& chunk,
                                                    std::uint64_t lines_before) {
  Top top{model_, 0, lines_before};
  const Sample all{{held_.data(), held_size_}, chunk.last, chunk.last};
  SampleRows leading(all, Layout(), eol_, comment_);
  auto row = leading.next();
  const auto declared =
      row && model_.format == Format::csv ? declared_separator(row->content) : std::nullopt;
  if (declared) {
    top.layout.top = {{Aside::Kind::separator_line, ++top.lines, std::string(row->content),
                       std::string(row->ending)}};
    if (top.layout.separator.empty()) top.layout.separator = *declared;
    rows_start_ = top.size = held_size_ - leading.rest().size();
    row = leading.next();
  }
  for (; row && (row->is_comment || row->content.empty()); row = leading.next()) {
    rows_start_ = held_size_ - leading.rest().size();
  }
  if (rows_start_ > kLongestLead)
    fail("over {} of comments come before the first row", format_size(kLongestLead));

  const Sample sample = sample_from(rows_start_, chunk);
  if (!row && !sample.is_final) return std::nullopt;
  if (model_.format == Format::csv && top.layout.separator.empty()) {
    const auto separator = find_separator(sample, eol_, comment_, budget_);
    if (!separator) return std::nullopt;
    top.layout.separator = *separator;
  }
  top.layout.has_no_rows = sample.is_whole && held_size_ == top.size;
  if (wants_header() && !find_header(top, chunk)) return std::nullopt;
  return top;
}

bool HeadReader::find_header(Top& top, const Chunk& chunk) {
  Layout& layout = top.layout;
  const Sample sample = sample_from(top.size, chunk);
  const bool has_cells = layout.format != Format::plain && !layout.separator.empty();
  const bool may_have_titles = has_cells && header_ != Header::present;

  std::vector<Candidate> rows;
  std::optional<std::size_t> first;
  std::optional<std::size_t> header;
  std::size_t seen = 0;
  std::size_t below = 0;
  std::uint64_t lines = top.lines;
  for (SampleRows source(sample, layout, eol_, comment_); below < kSampleRows;) {
    const auto next = source.next();
    if (!next) break;
    const auto kind = next->is_comment ? Aside::Kind::comment : Aside::Kind::filler;
    Candidate& row = rows.emplace_back(Candidate{
        {kind, lines + 1, std::string(next->content), std::string(next->ending)},
        static_cast<std::size_t>(source.rest().data() - held_.data()),
        lines += lines_in(*next, eol_),
        has_cells ? is_blank_row(next->content, layout.separator[0], layout.format == Format::csv)
                  : next->content.empty(),
        {}});
    if (!row.is_row()) continue;
    row.cells = values_of(layout, next->content, budget_);
    if (!first) first = rows.size() - 1;
    if (header) {
      ++below;
    } else if (!may_have_titles || row.fills_more_than_first()) {
      header = rows.size() - 1;
    } else {
      // A first row of several cells with wrong quotes is a bad header, and no title.
      const bool is_bad =
          seen == 0 && !row.cells && next->content.find(layout.separator) != std::string_view::npos;
      ++seen;
      if (is_bad || seen == kSampleRows) header = first;
    }
  }
  // The rows below the header only improve a message, so a slow input is not held back for them.
  if (!sample.is_final && (!header || (below < kSampleRows && !chunk.stalled))) return false;
  if (!header) header = first;
  if (!header && !sample.is_whole) {
    fail("line {}: the header is over {} long, a quote in it never closes, or it needs --eol",
         lines + 1, format_size(kWindow));
  }

  const std::size_t count = header ? *header + 1 : rows.size();
  for (std::size_t i = 0; i < count; ++i) layout.top.push_back(rows[i].row);
  if (count > 0)
    std::tie(top.size, top.lines) = std::pair(rows[count - 1].end, rows[count - 1].lines_through);
  layout.has_no_rows = !header;
  if (!header) return true;

  const Candidate& found = rows[*header];
  if (!found.cells) fail("line {}: {}", found.row.place, kMalformedQuotes);
  if (*header > 0 && rows[*header - 1].is_row() && found.holds_number()) {
    fail("line {}: this may be the header under a title, or a record; use --skip {} or --header",
         found.row.place, found.row.place - 1);
  }
  layout.top.back().kind = Aside::Kind::header;
  layout.columns = *found.cells;
  for (Candidate& row : std::span(rows).subspan(count)) {
    if (row.cells) layout.other_headers.push_back({row.row.place - 1, std::move(*row.cells)});
  }
  return true;
}

void HeadReader::adopt(Layout found, std::vector<Aside>& asides) {
  std::vector<Aside>& top = found.top;
  if (!is_last_ && !top.empty() && top.back().ending.empty()) top.back().ending = eol_;
  if (!layout_) {
    top.insert(top.begin(), headless_tops_.begin(), headless_tops_.end());
    if (found.has_no_rows && !is_last_) {
      headless_tops_ = std::move(top);
    } else {
      layout_ = std::make_shared<Layout>(std::move(found));
    }
    return;
  }
  // Without a header, a few rows of one cell say nothing against the separator.
  const bool is_open = found.has_no_rows || (!found.has_header() && found.separator.empty());
  if (!is_open && found.separator != layout_->separator) {
    fail("its separator differs from that of {}; name it with -d, or run each alone with --to csv",
         layout_->input_name);
  }
  if (!is_open && found.columns != layout_->columns) {
    fail("line {}: the header differs from that of {}", top.back().place, layout_->input_name);
  }
  for (Aside& row : top) {
    if (row.kind != Aside::Kind::comment && row.kind != Aside::Kind::filler) continue;
    row.place = 0;
    asides.push_back(std::move(row));
  }
}

}  // namespace linemill
