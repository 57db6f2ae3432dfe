// CSV, TSV, split lines and JSON Lines: the scanner and the kernels against a plain parser, JSON's
// walk and shapes against simdjson, and whole jobs against themselves in other blocks.

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "format/csv_scanner.hpp"
#include "simd/fields.hpp"
#include "simd/utf8.hpp"
#include "support/jobs.hpp"
#include "table/json_shape.hpp"
#include "table/json_walker.hpp"

namespace linemill::fuzz {
namespace {

using namespace std::string_view_literals;
using Offsets = std::vector<std::uint32_t>;

void expect_offsets(const Offsets& actual, const Offsets& expected, std::string_view what) {
  if (actual != expected) expect_same(fmt::to_string(actual), fmt::to_string(expected), what);
}

// CSV, read a byte at a time.
struct PlainCsv {
  PlainCsv(std::string_view text, char separator, char eol, std::string_view comment = {}) {
    enum class State { start, unquoted, quoted, closed, comment };
    State state = State::start;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const char byte = text[at];
      const bool starts_record = at == (stops.empty() ? 0 : stops.back());
      if (starts_record && !comment.empty() && text.substr(at).starts_with(comment))
        state = State::comment;
      if (state == State::quoted) {
        if (byte == '"') state = State::closed;
      } else if (byte == eol) {
        stops.push_back(at + 1);
        state = State::start;
      } else if (state == State::comment) {
        continue;
      } else if (byte == separator) {
        field_starts.push_back(at + 1);
        state = State::start;
      } else if (byte == '"' && state != State::unquoted) {
        state = State::quoted;
      } else {
        // A CR at the very end may yet be half of an ending.
        const bool may_end = eol == '\n' && "\r\n"sv.starts_with(text.substr(at, 2));
        if (state == State::closed) (may_end ? has_cr_after_quote : has_text_after_quote) = true;
        state = State::unquoted;
      }
    }
    ends_in_quotes = state == State::quoted;
  }

  Offsets stops;
  Offsets field_starts;  // of all but each record's first field
  bool has_text_after_quote = false;
  bool has_cr_after_quote = false;
  bool ends_in_quotes = false;
};

void check_scanner(std::string_view text, const CsvScanner& start, const PlainCsv& plain,
                   std::size_t piece_size) {
  CsvScanner each = start;
  CsvScanner last = start;
  Offsets stops;
  for (std::size_t at = 0; at < text.size(); at += piece_size) {
    const std::string_view piece = text.substr(at, piece_size);
    std::size_t through = 0;
    while (const std::size_t size = each.through_next_record(piece.substr(through))) {
      through += size;
      stops.push_back(at + through);
    }
    expect(last.through_last_record(piece, find_last(piece, '"')) == through,
           "looking back from the end finds the last record");
  }
  expect_offsets(stops, plain.stops, "the scanner finds the records");
  expect(each.is_in_quotes() == plain.ends_in_quotes && last.is_in_quotes() == plain.ends_in_quotes,
         "the scanner knows of an open quote");
}

void check_record_kernel(std::string_view text, char separator, char eol, std::size_t stretch) {
  const PlainCsv plain(text, separator, eol);
  const Padded padded(text);
  Offsets stops(text.size() + kPadding);
  simd::QuoteState state;
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += stretch) {
    count += simd::find_csv_records(padded.view().substr(at, stretch), separator, eol, state, at,
                                    &stops[count])
                 .count;
  }
  stops.resize(count);
  expect_offsets(stops, plain.stops, "the kernel finds the records");
  expect((state.malformed != 0) == plain.has_text_after_quote, "the kernel sees text after quotes");
}

void check_field_kernels(std::string_view row, char separator, char eol, std::uint32_t wanted) {
  const PlainCsv plain(row, separator, eol);
  Offsets expected = plain.field_starts;
  expected.insert(expected.begin(), 0);
  expected.push_back(row.size() + 1);
  const bool is_bad =
      plain.has_text_after_quote || plain.has_cr_after_quote || plain.ends_in_quotes;

  const Padded padded(row);
  const std::uint32_t bounds[] = {0, static_cast<std::uint32_t>(row.size())};
  const std::uint8_t ending_size = 0;
  const detail::Lines lines{padded.view().data(), row.size(), bounds, bounds + 1, &ending_size, 1};
  const simd::Splitting splitting{simd::Splitting::Kind::csv, separator, simd::kAnyWidth};
  Offsets edges(row.size() + kPadding);
  std::uint32_t count = 0;
  std::uint8_t malformed = 0;
  simd::split_rows(lines, 0, 1, splitting, {edges.data(), &count, &malformed});
  edges.resize(count);
  expect_offsets(edges, expected, "the kernel finds the fields");
  expect((malformed != 0) == is_bad, "the kernel knows a row with wrong quotes");

  simd::Piece piece;
  if (simd::pick_fields(lines, 0, 1, splitting, {&wanted, 1}, simd::kAnyWidth, &piece) == 0) return;
  expect(!is_bad && wanted + 1 < expected.size(), "the shortcut takes only ordinary rows");
  expect_offsets({piece.offset, piece.offset + piece.size + 1},
                 {expected[wanted], expected[wanted + 1]}, "the shortcut picks the field");
}

void check_csv(Input& input) {
  const char separator = input.one_of({',', ';', ' '});
  const char eol = input.one_of({'\n', '\r', '\0'});
  const std::string comment = input.one_of({"", "#", "#,#"});
  const std::string_view text = input.piece();
  check_scanner(text, CsvScanner({&separator, 1}, eol, comment),
                PlainCsv(text, separator, eol, comment), 1 + input.byte());

  use_cpu_level(input.byte());
  check_record_kernel(text, separator, eol, input.one_of({64, 128, 1 << 14}));
  const std::uint32_t wanted = input.byte() % 80;
  Offsets stops = PlainCsv(text, separator, eol).stops;
  stops.push_back(text.size() + 1);
  std::size_t start = 0;
  for (const std::size_t stop : stops) {
    check_field_kernels(text.substr(start, stop - 1 - start), separator, eol, wanted);
    start = stop;
  }
}

struct ScalarCollector {
  void found(const JsonPaths::Node&, std::size_t, const char*, std::string_view) {}
  void unwanted(std::string_view) {}
  void scalar(std::string_view token) { values.push_back(token); }

  std::vector<std::string_view> values;
};

// Each line is held against the shape of the last valid one before it.
void check_json(Input& input) {
  Budget budget(UINT64_MAX);
  const JsonPaths paths({"a", "a.b", "a.0", "0.a"}, false);
  ScalarCollector scalars;
  json::Walker walker(paths, scalars, budget);
  std::optional<JsonShape> shape;
  std::vector<JsonShape::Point> value_ends;
  const Padded text(input.piece());
  for (const std::string_view record : lines_of(text.view())) {
    scalars.values.clear();
    const bool is_valid = walker.walk(record, false).empty();
    expect(is_json_record(record).value_or(is_valid) == is_valid, "the walk checks all the JSON");
    if (shape && simd::is_utf8(record) && shape->matches(record)) {
      expect(is_valid && scalars.values.size() == value_ends.size(), "a shape takes only its like");
      for (std::size_t i = 0; i < value_ends.size(); ++i) {
        expect(shape->at(value_ends[i]) == scalars.values[i].end(), "a shape finds the values");
      }
    }
    if (!is_valid) continue;
    shape.emplace().learn(record, scalars.values);
    value_ends.clear();
    for (const auto value : scalars.values) value_ends.push_back(shape->point_of(value.end()));
  }
}

const std::vector<std::vector<Step>>& step_lists() {
  static const std::vector<std::vector<Step>> lists = {
      {},
      {step("fields", "b,a")},
      {step("drop-fields", "a")},
      {step("fields", "a.b,a.0,c")},
      {step("where", "b>1.5")},
      {step("fields", "r1,2-")},
      {step("fields", "2")},
      {step("drop-fields", "1,3")},
      {step("where", "1!=x"), step("number")},
      {step("in", "a"), step("replace", "x", "\",\\n\\t")},
      {step("unique-by", "a"), step("head", "3")},
      {step("count-by", "1"), step("where", "2>1")},
      {step("grep", "x"), step("count")},
      {step("trim"), step("fields", "1")},
      {step("lines", "2-"), step("keep", "2-")},
  };
  return lists;
}

// A job's first record is always parsed, and a later one may be taken by its shape.
void check_last_record_alone(const Job& job, std::string_view text, const Outcome& whole) {
  const std::size_t start = text.rfind("\n{");
  if (start == std::string_view::npos || !text.starts_with('{')) return;
  // Alone, a line with a CR and no LF would be a file with CR endings.
  if (text.find('\r', start) != std::string_view::npos) return;
  const Outcome alone = outcome_of(job, text.substr(start + 1));
  expect(!alone.error && whole.output.ends_with(alone.output), "a record is the same alone");
}

void check_job(Input& input) {
  Job job;
  job.format = input.one_of({Format::csv, Format::tsv, Format::jsonl, Format::plain});
  const std::size_t list = input.byte() % step_lists().size();
  job.steps = step_lists()[list];
  job.to = input.one_of<std::optional<Format>>(
      {std::nullopt, Format::jsonl, Format::csv, Format::tsv, Format::records});
  job.header = input.one_of({Header::automatic, Header::present, Header::absent});
  job.rejects = input.one_of({"", "yes"});
  job.separator = input.one_of({"", ",", ";", "::"});
  job.comment = input.one_of({"", "#", "#,"});
  job.text.eol = input.one_of({Eol::lf, Eol::cr, Eol::nul});
  job.text.to_eol = input.one_of({ToEol::unchanged, ToEol::lf, ToEol::crlf});
  job.skip = input.byte() % 3;
  if (input.flag()) job.max_line = 24;
  const std::string_view text = input.piece();
  const Outcome outcome = steady_outcome_of(job, text, input);

  if (outcome.error || job.skip > 0 || !outcome.rejects.empty()) return;
  if (job.text.eol != Eol::lf || job.text.to_eol != ToEol::unchanged) return;
  if (list == 0 && !job.to && simd::is_utf8(Padded(text).view())) {
    expect_same(outcome.output, text, "with no step, the bytes stay as they were");
  }
  if (job.format == Format::jsonl && !job.to && list <= 4) {
    check_last_record_alone(job, text, outcome);
  }
  if (job.format == job.to || list > 11) return;
  if (job.to == Format::jsonl) expect_json_lines(outcome.output);
  if (job.to == Format::csv) {
    const PlainCsv written(outcome.output, ',', '\n');
    expect(!written.has_text_after_quote && !written.ends_in_quotes, "well-formed CSV");
  }
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string wide = "\"" + std::string(58, 'x') + "\"\"\n\",y\"z," + std::string(60, 'w');
  std::string long_sheet = "a,b\r";
  for (int row = 0; row < 22; ++row) long_sheet += fmt::format("x,{}\r", row);
  const std::vector<std::string> sheets = {
      "a,b,c\nx,2,\"q,\"\"r\r\ns\"\r\n,,\n\"x\",1e3\n#,#\"\n\"y\"z,3\nx,NA,,",
      "\xef\xbb\xbfsep=;\nTitle;\n\na;b\nx;1,5\n\xc3\xa9;2\n",
      "a,b,c\n" + wide + "\n",
      long_sheet + "\n",
  };
  const std::vector<std::string> others = {"a\tb\nx\t2\n\"\t3\t\n",
                                           R"({"a":{"b":"x\n\u00e9"},"b":2,"c":[1.5e3,null]})"
                                           "\n\n"
                                           R"({"a":{"b":"\ud83d\ude00"},"b":-0.1,"c":[true,"x"]})"
                                           "\n"
                                           R"({ "a" : ["x", {}] , "a.b" : false })",
                                           "a b\n x \t2\nx::y 3\r\n"};
  std::vector<std::string> all = {Input::of({1}, {others[1]})};
  for (const std::string& sheet : sheets) {
    all.push_back(Input::of({0, 0, 0, 0, 9, 1, 0, 1}, {sheet}));
  }
  for (int list = 0; list < static_cast<int>(step_lists().size()); ++list) {
    const auto add = [&](int format, int to, const std::string& text) {
      all.push_back(Input::of({2, format, list, to, 0, list % 2, 0, 0, 0, 0, 0, 0, 6, 1}, {text}));
    };
    add(0, list % 5, sheets[list % sheets.size()]);
    add(1 + list % 3, list / 3, others[list % 3]);
    add(2, 0, others[1]);
  }
  return all;
}

std::vector<std::string_view> words() {
  return {"\"\"",    "\",\"", "\r\n", "\"\r\n", "sep=",    "\xef\xbb\xbf", "\xc3\xa9", "\"a\":",
          "\"b\":",  "null",  "true", "false",  "\\u0061", "\\ud800",      "\\\"",     "\\\\",
          "-1.5e+2", "{}",    "[]",   "\n{",    "1,5",     "1.200"};
}

void check(Input& input) {
  input.one_of({check_csv, check_json, check_job})(input);
}

}  // namespace linemill::fuzz
