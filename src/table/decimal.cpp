#include "table/decimal.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/characters.hpp"

namespace linemill {
namespace {

constexpr int kLeadingDigits = 19;

constexpr auto kPowersOfTen = [] {
  std::array<std::uint64_t, kLeadingDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// Takes a sign off the text, and returns -1 or 1.
int take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative ? -1 : 1;
}

std::optional<std::int64_t> parse_exponent(std::string_view text) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 56;
  const int sign = take_sign(text);
  if (text.empty() || !std::all_of(text.begin(), text.end(), is_digit)) return std::nullopt;
  std::int64_t value = 0;
  for (const char digit : text) value = std::min(value * 10 + (digit - '0'), kHuge);
  return sign * value;
}

char take_digit(std::string_view& digits) {
  if (!digits.empty() && !is_digit(digits[0])) digits.remove_prefix(1);
  if (digits.empty()) return '0';
  return std::exchange(digits, digits.substr(1))[0];
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text, bool comma_is_point) {
  Decimal number;
  number.sign_ = take_sign(text);
  constexpr auto kNone = std::string_view::npos;
  std::size_t point = kNone;
  std::size_t first = kNone;  // the first digit that is not 0
  std::size_t rest = kNone;
  std::size_t at = 0;
  int taken = 0;
  for (; at < text.size(); ++at) {
    const char byte = text[at];
    if (!is_digit(byte)) {
      if (point != kNone || (byte != '.' && (byte != ',' || !comma_is_point))) break;
      point = at;
    } else if (taken == kLeadingDigits) {
      rest = std::min(rest, at);
    } else if (taken > 0 || byte != '0') {
      first = std::min(first, at);
      number.leading_ = number.leading_ * 10 + (byte - '0');
      ++taken;
    }
  }
  if (at == (point == kNone ? 0 : 1)) return std::nullopt;
  if (at < text.size()) {
    const auto exponent =
        (text[at] | 0x20) == 'e' ? parse_exponent(text.substr(at + 1)) : std::nullopt;
    if (!exponent) return std::nullopt;
    number.exponent_ = *exponent;
  }
  if (taken == 0) return Decimal();

  point = std::min(point, at);
  number.exponent_ += static_cast<std::int64_t>(point - first) + (first > point ? 1 : 0);
  number.leading_ *= kPowersOfTen[kLeadingDigits - taken];
  if (rest != kNone) number.rest_ = text.substr(rest, at - rest);
  return number;
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (sign_ != other.sign_) return sign_ <=> other.sign_;
  auto order =
      exponent_ != other.exponent_ ? exponent_ <=> other.exponent_ : leading_ <=> other.leading_;
  for (auto ours = rest_, theirs = other.rest_;
       std::is_eq(order) && !(ours.empty() && theirs.empty());) {
    order = take_digit(ours) <=> take_digit(theirs);
  }
  return sign_ < 0 ? 0 <=> order : order;
}

}  // namespace linemill
