#include "table/record_framer.hpp"

#include "base/characters.hpp"
#include "format/asides.hpp"
#include "format/original_records.hpp"
#include "simd/fields.hpp"
#include "table/delimited.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

class CsvFraming final : public Framing {
 public:
  explicit CsvFraming(CsvScanner scanner) : at_start_(std::move(scanner)) {}

  std::size_t first_record_size(std::string_view text) const override {
    const std::size_t size = CsvScanner(at_start_).through_next_record(text);
    return size != 0 ? size : text.size();
  }

 private:
  CsvScanner at_start_;
};

Batch::Finder finder_of(CsvScanner start) {
  return [scanner = std::move(start)](std::string_view text, std::uint32_t base,
                                      std::uint32_t* stops) mutable {
    simd::Scan scan{0, false, true};
    for (;;) {
      const std::size_t size = scanner.through_next_record(text);
      if (size == 0) return scan;
      stops[scan.count++] = base += size;
      text.remove_prefix(size);
    }
  };
}

// Where the lines were found to end in CR, an LF at the very end is an ending too.
Batch::Finder with_final_lf(Batch::Finder others, Batch& batch) {
  return [find = std::move(others), size = batch.text().size()](
             std::string_view text, std::uint32_t base, std::uint32_t* stops) {
    simd::Scan scan = find ? find(text, base, stops) : simd::find_all(text, '\r', 64, base, stops);
    if (base + text.size() == size) stops[scan.count++] = size;
    return scan;
  };
}

void reject_malformed(Batch& batch, Budget& budget) {
  Layout headless;
  headless.format = Format::csv;
  headless.separator = batch.layout->separator;
  const auto reader = make_delimited_reader(headless, FieldList("1").select(headless), budget);
  reader->start(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) reader->row(i);
}

}  // namespace

RecordFramer::RecordFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget)
    : format_(input_format(job)),
      comment_(job.comment),
      job_eol_(ending_byte(job.text.eol)),
      budget_(budget),
      head_(job, format_, budget),
      lines_(job, oversize, gate, budget) {}

void RecordFramer::prepare(const Chunk& chunk, Arrival& arrival) const {
  arrival.size = chunk.bytes.size();
  if (format_ == Format::csv) arrival.last_quote = find_last(chunk.view(), '"');
}

bool RecordFramer::read_top(Chunk& chunk, const Arrival& arrival, Batch& batch) {
  if (batch.starts_input) {
    head_.start_input(batch.input_name, arrival.has_mark, arrival.is_last_input);
    lines_.start_input();
    lines_above_ = 0;
    scanner_.reset();
  }
  if (!head_.find_ending(chunk)) return false;
  const std::uint64_t before = lines_above_;
  lines_above_ += lines_.skip(chunk, head_.eol());
  const bool done = head_.take_top(chunk, lines_above_, batch.notes.asides);
  batch.lines_skipped = lines_above_ - before;
  return done && head_.layout();
}

void RecordFramer::label(Batch& batch) const {
  batch.layout = head_.layout();
  batch.set_eol(head_.eol());
}

Turnstile::Turn RecordFramer::frame(Chunk& chunk, const Arrival& arrival, Batch& batch) {
  label(batch);
  std::size_t last_quote = arrival.last_quote;
  if (format_ == Format::csv && (!scanner_ || chunk.bytes.size() != arrival.size)) {
    last_quote = find_last(chunk.view(), '"');
  }
  if (format_ == Format::csv && !scanner_) {
    scanner_.emplace(batch.layout->separator, head_.eol(), comment_);
    framing_ = std::make_shared<CsvFraming>(*scanner_);
  }
  batch.framing = framing_;
  const std::size_t whole = whole_records(chunk, last_quote);
  const bool in_quotes = scanner_ && scanner_->is_in_quotes();
  if (!chunk.last || !in_quotes) return lines_.frame(chunk, whole, chunk.last, batch);

  auto turn = lines_.frame(chunk, whole, false, batch);
  std::uint32_t count = 0;
  for (OriginalRecords records(batch); !records.at_end(); records.skip_to(++count)) {
  }
  lines_.refuse_long_carry(batch, count);
  batch.stop_at({count, "a quote opens in this record and never closes", {}});
  return turn;
}

std::size_t RecordFramer::whole_records(const Chunk& chunk, std::size_t last_quote) {
  if (scanner_) return scanner_->through_last_record(chunk.view(), last_quote);
  return find_last(chunk.view(), head_.eol()) + 1;
}

void RecordFramer::finish(Batch& batch) const {
  if (!batch.layout) return;
  const std::string& separator = batch.layout->separator;
  simd::QuoteState quotes;
  Batch::Finder find;
  if (format_ == Format::csv && comment_.empty()) {
    find = [&](std::string_view text, std::uint32_t base, std::uint32_t* stops) {
      return simd::find_csv_records(text, separator.empty() ? batch.eol() : separator[0],
                                    batch.eol(), quotes, base, stops);
    };
  } else if (format_ == Format::csv) {
    // The kernel knows nothing of comments, whose quotes do not count.
    find = finder_of(CsvScanner(separator, batch.eol(), comment_));
    quotes.malformed = batch.text().find('"') != std::string_view::npos ? 1 : 0;
  }
  if (batch.eol() != job_eol_ && batch.text().ends_with('\n'))
    find = with_final_lf(std::move(find), batch);
  if (find) batch.find_records(find);
  lines_.check_lengths(batch);
  set_asides(batch);
  // The kernel cannot know that no LF follows a CR at the very end.
  if (format_ == Format::csv && (quotes.malformed != 0 || batch.ends_open())) {
    reject_malformed(batch, budget_);
  }
}

void RecordFramer::set_asides(Batch& batch) const {
  const Layout& layout = *batch.layout;
  const bool is_json = format_ == Format::jsonl;
  const bool has_fillers = format_ != Format::plain && layout.columns.size() > 1;
  if (comment_.empty() && !is_json && !has_fillers) return;
  const char separator = has_fillers ? layout.separator[0] : ' ';
  const bool quoted = format_ == Format::csv;
  const std::string_view comment = comment_;
  set_aside(batch, [=](std::string_view row) -> std::optional<Aside::Kind> {
    if (!comment.empty() && row.starts_with(comment)) return Aside::Kind::comment;
    // Most rows are told by their first two bytes, which the padding makes safe to read.
    const char* const bytes = row.data();
    const bool may_be_blank =
        bytes[0] <= ' ' || bytes[0] == separator || std::string_view(bytes, 2) == "\"\"";
    if (!may_be_blank) [[likely]] {
      return std::nullopt;
    }
    const bool blank =
        is_json ? trimmed(row).empty() : has_fillers && is_blank_row(row, separator, quoted);
    return blank ? std::optional(Aside::Kind::filler) : std::nullopt;
  });
}

}  // namespace linemill
