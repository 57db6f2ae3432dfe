#include "steps/condition.hpp"

#include <strings.h>

#include <algorithm>

#include "base/characters.hpp"
#include "base/error.hpp"

namespace linemill {
namespace {

using Operator = Condition::Operator;

// Longer spellings first.
constexpr std::pair<std::string_view, Operator> kOperators[] = {
    {"==", Operator::equal},    {"!=", Operator::unequal},    {"<=", Operator::at_most},
    {">=", Operator::at_least}, {"!~", Operator::mismatches}, {"=", Operator::equal},
    {"<", Operator::less},      {">", Operator::greater},     {"~", Operator::matches},
};

// A 9 in the shape stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::equal(
      text.begin(), text.end(), shape.begin(), shape.end(),
      [](char byte, char wanted) { return wanted == '9' ? is_digit(byte) : byte == wanted; });
}

bool is_date(std::string_view text) {
  if (!has_shape(text, "9999-99-99")) return false;
  const std::string_view month = text.substr(5, 2);
  const std::string_view day = text.substr(8);
  return month >= "01" && month <= "12" && day >= "01" && day <= "31";
}

std::string_view without_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

// Where commas are decimal, the point in 1.200 may well set off the thousands.
bool may_be_grouped(std::string_view number) {
  const std::string_view digits = without_sign(number);
  return digits.size() >= 5 && digits.size() <= 7 && digits[0] != '0' &&
         has_shape(digits, std::string_view("999.999").substr(7 - digits.size()));
}

bool means_no_value(std::string_view cell) {
  constexpr std::string_view kWords[] = {"", "-", ".", "na", "n/a", "nan", "null"};
  return std::any_of(std::begin(kWords), std::end(kWords), [&](std::string_view word) {
    return cell.size() == word.size() && strncasecmp(cell.data(), word.data(), word.size()) == 0;
  });
}

bool has_logic(std::string_view text) {
  return text.find("&&") != std::string_view::npos || text.find("||") != std::string_view::npos;
}

// As in "5 and b<0", which would otherwise be compared as text.
bool goes_on_in_words(std::string_view value) {
  for (const std::string_view word : {" and ", " or ", " AND ", " OR "}) {
    if (value.find_first_of("=<>~", value.find(word)) != std::string_view::npos) return true;
  }
  return false;
}

// Whether the value is one quoted text, and not, say, "a" || b="c".
bool is_quoted(std::string_view value) {
  if (value.size() < 2 || (value[0] != '"' && value[0] != '\'') || value.back() != value[0])
    return false;
  return !has_logic(value.substr(value.find(value[0], 1)));
}

unsigned accepted_orders(Operator op) {
  constexpr unsigned kBits[] = {0b010, 0b101, 0b001, 0b011, 0b100, 0b110, 0, 0};
  return kBits[static_cast<int>(op)];
}

}  // namespace

Condition Condition::parse(std::string_view text) {
  text = trimmed(text);
  std::size_t at = 0;
  while (at < text.size() && text[at] == '"')
    at = std::min(text.find('"', at + 1), text.size() - 1) + 1;
  const std::size_t name_end = at;
  for (; at < text.size(); ++at) {
    for (const auto& [spelling, op] : kOperators) {
      if (!text.substr(at).starts_with(spelling)) continue;
      const std::string_view rest = text.substr(at + spelling.size());
      std::string_view value = trimmed(rest);
      const bool quoted = is_quoted(value);
      if (has_logic(text.substr(name_end, at - name_end)) ||
          (!quoted && (has_logic(value) || goes_on_in_words(value)))) {
        fail_usage(
            "conditions cannot be joined by && or ||; repeat --where, use ~ with a|b, or quote the "
            "value");
      }
      const bool reversed = spelling == "=" && (rest.starts_with('<') || rest.starts_with('>')) &&
                            Decimal::parse(trimmed(rest.substr(1)));
      if (reversed || (spelling == "<" && rest.starts_with('>'))) {
        fail_usage("write <=, >= or !=, or quote the value");
      }
      if (quoted) value = value.substr(1, value.size() - 2);
      return {std::string(trimmed(text.substr(0, at))), op, std::string(value), quoted};
    }
  }
  fail_usage("not FIELD OP VALUE, with one of = != < <= > >= ~ !~");
}

Comparison::Comparison(const Condition& condition, bool decimal_commas)
    : condition_(condition),
      decimal_commas_(decimal_commas),
      accepted_(accepted_orders(condition.op)) {
  if (condition.quoted) return;
  // A leading zero marks a code, such as a postal code, in which it counts.
  if (!has_shape(without_sign(condition.value).substr(0, 2), "09")) {
    number_ = Decimal::parse(condition.value, decimal_commas);
  }
  is_date_ = is_date(condition.value);
  means_null_ = condition.value == "null";
}

Comparison::Verdict Comparison::judge(std::string_view cell, bool is_null) const {
  cell = trimmed(cell);
  if (number_) {
    const auto number = Decimal::parse(cell, decimal_commas_);
    if (!number) return of_other_kind(cell);
    return decimal_commas_ && may_be_grouped(cell) ? Verdict::ambiguous
                                                   : holds(*number <=> *number_);
  }
  if (is_date_ && !is_date(cell.substr(0, 10))) return of_other_kind(cell);
  if (is_date_) cell = cell.substr(0, 10);
  if (is_null && means_null_) return holds(std::strong_ordering::equal);
  return holds(cell <=> std::string_view(condition_.value));
}

Comparison::Verdict Comparison::of_other_kind(std::string_view cell) const {
  if (condition_.op == Operator::unequal) return Verdict::yes;
  return condition_.op == Operator::equal || means_no_value(cell) ? Verdict::no
                                                                  : Verdict::wrong_kind;
}

std::string Comparison::complaint(Verdict verdict, std::string_view cell) const {
  constexpr std::size_t kLongestShown = 60;
  const std::string_view what = verdict == Verdict::ambiguous
                                    ? "may have a decimal point or a thousands mark"
                                : is_date_ ? "is not a date like 2026-01-31"
                                           : "is not a number";
  return fmt::format("'{}' in field {} {}", abridged(cell, kLongestShown), condition_.field, what);
}

}  // namespace linemill
