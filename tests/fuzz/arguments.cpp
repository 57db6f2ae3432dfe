// The arguments of steps: LIST against a plain reading of it, patterns against PCRE2 alone, numbers
// against strtod, the sets of --tr against those of --delete, and any step against itself.

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "base/characters.hpp"
#include "base/numbers.hpp"
#include "steps/kinds.hpp"
#include "steps/search/program.hpp"
#include "support/jobs.hpp"
#include "table/decimal.hpp"

namespace linemill::fuzz {
namespace {

constexpr auto kNone = std::string_view::npos;

// Begins with a line of its own, so that nothing in the text counts as a mark or an ending's kind.
std::string plain_text(Input& input) {
  return "x\n" + std::string(input.piece()) + "\n";
}

Job job_of(std::vector<Step> steps, bool bytes) {
  Job job;
  job.steps = std::move(steps);
  job.text.bytes = bytes;
  job.text.to_eol = ToEol::lf;
  return job;
}

__extension__ using Wide = __int128;

std::optional<Wide> positive(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || number == 0) return std::nullopt;
  return number;
}

// The first and the last place, from 1, that a position stands for.
std::optional<std::pair<Wide, Wide>> places_of(std::string_view position, Wide length) {
  if (const std::size_t of = position.find("of"); of != kNone) {
    const auto part = positive(position.substr(0, of));
    const auto parts = positive(position.substr(of + 2));
    if (!part || !parts || *part > *parts) return std::nullopt;
    const Wide size = length / *parts;
    return {{(*part - 1) * size + 1, *part == *parts ? length : *part * size}};
  }
  const bool from_end = position.starts_with('r');
  const auto number = positive(position.substr(from_end ? 1 : 0));
  if (!number) return std::nullopt;
  const Wide place = from_end ? length + 1 - *number : *number;
  return {{place, place}};
}

// For each place in a line, whether the list names it. Nothing if it is no list.
std::optional<std::vector<bool>> listed(std::string_view list, std::size_t length) {
  std::vector<bool> is_listed(length);
  for (std::size_t at = 0; at <= list.size();) {
    const std::string_view item = list.substr(at, list.find(',', at) - at);
    at += item.size() + 1;
    const std::string_view from = item.substr(0, item.find('-'));
    const std::string_view to = item.substr(item.find('-') + 1);
    const auto first = places_of(from.empty() ? "1" : from, length);
    const auto last = places_of(to.empty() ? "r1" : to, length);
    if (!first || !last || (from.empty() && to.empty())) return std::nullopt;
    for (std::size_t i = 0; i < length; ++i) {
      if (first->first <= Wide(i) + 1 && Wide(i) < last->second) is_listed[i] = true;
    }
  }
  return is_listed;
}

void check_list(Input& input) {
  const bool keeps = input.flag();
  const bool bytes = input.flag();
  use_cpu_level(input.byte());
  const std::string_view list = input.piece();
  const std::string text = plain_text(input);
  const Outcome outcome = outcome_of(job_of({step(keeps ? "keep" : "drop", list)}, bytes), text);
  if (outcome.error && std::string_view(outcome.error->what()).find("runs backwards") != kNone)
    return;
  const bool is_refused = outcome.error && outcome.error->kind() == Error::Kind::usage;
  expect(is_refused == !listed(list, 0), "just the lists are taken");
  if (is_refused) return;

  std::string expected;
  for (std::string_view line : lines_of(text)) {
    std::vector<std::string_view> characters;
    for (; !line.empty(); line.remove_prefix(characters.back().size())) {
      const Character next = bytes ? Character{0, 1} : first_character(line);
      if (is_surrogate(next.code)) return expect(outcome.error.has_value(), "a bad record");
      characters.push_back(line.substr(0, next.size));
    }
    const std::vector<bool> is_listed = *listed(list, characters.size());
    for (std::size_t i = 0; i < characters.size(); ++i) {
      if (is_listed[i] == keeps) expected += characters[i];
    }
    expected += '\n';
  }
  expect_same(outcome.output, expected, "the characters listed");
}

// PCRE2 with no prefilter before it and no shortcut for ASCII.
class PlainSearch {
 public:
  struct TooHard {};

  PlainSearch(std::string_view pattern, const TextOptions& options)
      : bytes_(options.bytes),
        code_(pcre::compile(
            pattern, (bytes_ ? 0 : pcre::kUnicode) | (options.ignore_case ? PCRE2_CASELESS : 0))) {
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
    pcre2_set_match_limit(context_.get(), 2000);
  }

  // The line with each match in brackets, or nothing if it has none.
  std::optional<std::string> bracketed(std::string_view line) {
    take(line);
    const PCRE2_SIZE* const bounds = pcre2_get_ovector_pointer(data_.get());
    std::optional<std::string> result;
    std::size_t copied = 0;
    for (std::size_t from = 0; from <= subject_.size() && search(from);) {
      const std::size_t start = origins_.at(bounds[0]);
      const std::size_t stop = origins_.at(bounds[1]);
      if (!result || stop > copied) {
        if (!result) result.emplace();
        result->append(line.substr(copied, start - copied)).append("<");
        result->append(line.substr(start, stop - start)).append(">");
        copied = stop;
      }
      from = bounds[1] + (start == stop ? 1 : 0);
      while (!bytes_ && from < subject_.size() && is_continuation(subject_[from])) ++from;
    }
    if (result) result->append(line.substr(copied));
    return result;
  }

 private:
  void take(std::string_view line) {
    subject_.clear();
    origins_.clear();
    for (std::size_t at = 0; at < line.size();) {
      const Character next = bytes_ ? Character{0, 1} : first_character(line.substr(at));
      char encoded[4] = {line[at]};
      subject_.append(encoded, bytes_ ? encoded + 1 : put_code(next.code, encoded));
      origins_.resize(subject_.size(), at);
      at += next.size;
    }
    origins_.push_back(line.size());
  }

  bool search(std::size_t from) {
    const Padded subject(subject_);
    const int result = pcre2_match(code_.get(), pcre::units(subject.view()), subject_.size(), from,
                                   PCRE2_NO_UTF_CHECK, data_.get(), context_.get());
    if (result < PCRE2_ERROR_NOMATCH) throw TooHard{};
    return result >= 0;
  }

  bool bytes_;
  pcre::Code code_;
  pcre::MatchData data_{pcre2_match_data_create(1, nullptr)};
  std::unique_ptr<pcre2_match_context, pcre::Free<pcre2_match_context_free>> context_{
      pcre2_match_context_create(nullptr)};
  std::string subject_;
  std::vector<std::size_t> origins_;  // for each of its offsets, that in the line
};

void check_pattern(Input& input) {
  const bool replaces = input.flag();
  const std::string_view pattern = input.piece();
  const std::string text = plain_text(input);
  Job job =
      job_of({replaces ? step("replace", pattern, "<$0>") : step("grep", pattern)}, input.flag());
  job.text.ignore_case = input.flag();
  use_cpu_level(input.byte());

  std::string expected;
  try {
    PlainSearch search(pattern, job.text);
    for (const std::string_view line : lines_of(text)) {
      const auto found = search.bracketed(line);
      if (found || replaces) expected.append(found && replaces ? *found : line).append("\n");
    }
  } catch (const Error&) {
    return;
  } catch (const PlainSearch::TooHard&) {
    return;
  }
  const Outcome outcome = outcome_of(job, text);
  if (outcome.has_run_out()) return;
  expect_same(outcome.error ? outcome.error->what() : outcome.output, expected, "PCRE2's matches");
}

// Rounding may make two numbers equal, but never turns their order round.
void check_numbers(Input& input) {
  const std::string left(input.piece());
  const std::string right(input.piece());
  const Padded padded_left(left);
  const Padded padded_right(right);
  const auto a = Decimal::parse(padded_left.view());
  const auto b = Decimal::parse(padded_right.view());
  if (!a || !b) return;
  const auto rounded = [](const std::string& text) {
    char* end = nullptr;
    const long double value = std::strtold(text.c_str(), &end);
    expect(end == text.c_str() + text.size(), "a number is one for strtold too");
    return value;
  };
  const std::partial_ordering order = rounded(left) <=> rounded(right);
  expect(order == 0 || order == (*a <=> *b), "numbers are in strtold's order");
  expect((*a <=> *b) == (0 <=> (*b <=> *a)), "the order is the same from both sides");
}

void check_set(Input& input) {
  const bool bytes = input.flag();
  use_cpu_level(input.byte());
  const std::string_view set = input.piece();
  const std::string text = plain_text(input);
  const Step no_x = step("delete", "x");
  const Outcome deleted = outcome_of(job_of({step("delete", set), no_x}, bytes), text);
  if (deleted.error || set.empty()) return;
  const Outcome changed = outcome_of(job_of({step("tr", set, "x"), no_x}, bytes), text);
  if (changed.has_run_out()) return;
  expect_same(changed.error ? changed.error->what() : changed.output, deleted.output,
              "--tr changes just what --delete removes");
}

void check_any_step(Input& input) {
  Job job;
  job.format = input.one_of({Format::plain, Format::csv, Format::jsonl});
  const StepKind& kind = *step_kinds()[input.byte() % step_kinds().size()];
  Step& first = job.steps.emplace_back(step(std::string(kind.name)));
  for (std::size_t i = 0; i < kind.argument_count(); ++i) {
    first.arguments.emplace_back(input.piece());
  }
  if (kind.arguments.ends_with("FILE")) first.list = first.arguments.back();
  if (kind.name == "in") job.steps.push_back(step("drop", "1"));
  job.text.bytes = input.flag();
  job.text.ignore_case = input.flag();
  job.text.fixed_strings = input.flag();
  job.rejects = input.one_of({"", "yes"});
  steady_outcome_of(job, input.piece(), input);
}

int index_of_step(std::string_view name) {
  const auto kinds = step_kinds();
  return std::ranges::find(kinds, name, &StepKind::name) - kinds.begin();
}

}  // namespace

std::vector<std::string> seeds() {
  const std::string text = "abc 501 K\xe2\x84\xaa caf\xc3\xa9\n\nAab.c\r\n\xd1\x8f-ss\tk9";
  const std::string strays = text + "\na\xff\xc3";
  std::vector<std::string> all;
  for (const char* list : {"2of3", "1-3,r4-r1,7-", "-2,2of4-r2"}) {
    all.push_back(Input::of({0, 0, 0, 0}, {list, text + std::string(70, 'z')}));
  }
  for (const char* pattern : {"50[0-9]", "a+b?|caf.", "^(?:a|A){1,2}b\\.", "(?i)k(?-i:\\d)$",
                              "\\b\\w\\s(?=5)\\x35", "(?<n>s)\\1[^a-z[:digit:]]",
                              "\\p{Ll}[\xc3\xa9-\xd1\x8f]*?", "(?>a*+)\xff", "\\x{44f}\\-"}) {
    for (const int option : {0, 1}) {
      all.push_back(Input::of({1, option, 0, option, 0}, {pattern, strays}));
    }
  }
  all.push_back(Input::of({2}, {"-12.50e3", "-12500.00000000000000000001"}));
  for (const char* set : {"a-c\\t[:digit:]", "\\303\\251\xd0\xb0-\xd1\x8f\\-"}) {
    all.push_back(Input::of({3, 0, 0}, {set, strays}));
  }

  const std::string sheet = "a;\"b c\";2020\nx;1,5;2026-01-31\n\xc3\xa9;NA;\n";
  const std::string json = R"({"a":{"b":[1,"x"]},"b c":null,"a.c":2.5})";
  const auto add = [&](int format, std::string_view name,
                       std::initializer_list<std::string_view> pieces) {
    all.push_back(Input::of({4, format, index_of_step(name), 0, 0, 0, 0, 9, 1}, pieces));
  };
  add(0, "replace", {"(?<n>a)(b)?", R"(${n}$2${1}$$\t\\$0)", strays});
  add(0, "extract", {"\\d(\\d)", "$1\\n", strays});
  add(0, "tr", {"a-f[:upper:]\xc3\xa9", "[x*2]\xd1\x8f[y*]\\060", strays});
  add(0, "grep-file", {"caf\nss\r\n", strays});
  add(0, "lines", {"-1,3-", text});
  add(0, "head", {"2", text});
  add(0, "sample", {"50%", text});
  add(0, "fields", {"r2-r1,1-3", text});
  add(1, "fields", {R"(A,"2020",b c,2-)", sheet});
  add(1, "drop-fields", {"r1,\"b c\"", sheet});
  add(1, "where", {"b c >= 1.25", sheet});
  add(1, "where", {"\"2020\"<2026-02-01", sheet});
  add(1, "where", {"a !~ '^x && y'", sheet});
  add(1, "where-in", {"a", "x\n", sheet});
  add(1, "count-by", {"a,2", sheet});
  add(2, "where", {"b c==null", json});
  add(2, "unique-by", {"a.b.0,a.c", json});
  add(2, "drop-fields", {"a.b.1,a.c", json});
  add(2, "in", {"a.b.1", json});
  return all;
}

std::vector<std::string_view> words() {
  return {"of",       "r1",           "4294967296",   "18446744073709551615",
          "(?i)",     "(?-i)",        "(?:",          "(?>",
          "(?=",      "(?<!",         "(?<n>",        "(?m)",
          "{2}",      "{0,3}",        "{,2}",         "[^",
          "\\b",      "\\d",          "\\W",          "\\s",
          "\\K",      "\\Q",          "\\E",          "\\x{17f}",
          "\\xe9",    "\\p{L}",       "[:alpha:]",    "[:punct:]",
          "\\377",    "[x*]",         "${n}",         "\xc5\xbf",
          "\xc3\x9f", "\xe1\xba\x9e", "\xe2\x84\xaa", "\xf0\x90\x90\x80",
          "!=",       "<=",           "!~",           " and ",
          "e-9",      "2026-01-31"};
}

void check(Input& input) {
  input.one_of({check_list, check_pattern, check_numbers, check_set, check_any_step})(input);
}

}  // namespace linemill::fuzz
