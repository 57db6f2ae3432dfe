#include "steps/character_set.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include "base/characters.hpp"
#include "base/error.hpp"

namespace linemill {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kMostCharacters = std::size_t{1} << 22;

// Each class's first and last characters, in pairs.
constexpr std::pair<std::u32string_view, std::string_view> kClasses[] = {
    {U"alnum", "09AZaz"},   {U"alpha", "AZaz"},
    {U"blank", "\t\t  "},   {U"cntrl", "\0\37\177\177"sv},
    {U"digit", "09"},       {U"graph", "!~"},
    {U"lower", "az"},       {U"print", " ~"},
    {U"punct", "!/:@[`{~"}, {U"space", "\t\r  "},
    {U"upper", "AZ"},       {U"xdigit", "09AFaf"},
};

// Takes what follows a backslash.
char take_escape(std::string_view& rest) {
  std::size_t digits = 0;
  unsigned value = 0;
  // As in tr, "\400" is "\40" and a "0".
  while (digits < std::min<std::size_t>(3, rest.size()) && rest[digits] >= '0' &&
         rest[digits] <= '7' && value < 040) {
    value = 8 * value + (rest[digits++] - '0');
  }
  const char letter = rest[0];
  rest.remove_prefix(std::max<std::size_t>(digits, 1));
  if (digits > 0) return static_cast<char>(value);
  const std::size_t known = "abfnrtv"sv.find(letter);
  if (letter == 'x' && !rest.empty() && "0123456789abcdefABCDEF"sv.find(rest[0]) != rest.npos) {
    fail_usage(R"(a set has no \x escape; write the character itself, or in octal like \033)");
  }
  return known != std::string_view::npos ? "\a\b\f\n\r\t\v"[known] : letter;
}

class SetReader {
 public:
  SetReader(std::string_view text, bool bytes, std::optional<std::size_t> partner_size)
      : partner_size_(partner_size) {
    // Escapes come first, so that several may spell one character.
    std::string plain;
    std::vector<bool> escaped;
    while (!text.empty()) {
      const char next = text[0];
      text.remove_prefix(1);
      escaped.push_back(next == '\\' && !text.empty());
      plain += escaped.back() ? take_escape(text) : next;
    }
    for (std::size_t at = 0; at < plain.size();) {
      const Character next = bytes ? Character{static_cast<std::uint8_t>(plain[at]), 1}
                                   : first_character(std::string_view(plain).substr(at));
      codes_ += next.code;
      syntax_ += escaped[at] ? U'\\' : next.code;
      at += next.size;
    }
  }

  std::u32string expand() {
    while (at_ < codes_.size()) {
      if (take_class() || take_repeat()) continue;
      const bool is_range = at_ + 2 < codes_.size() && syntax_[at_ + 1] == '-';
      is_range ? add_range(codes_[at_], codes_[at_ + 2]) : set_.push_back(codes_[at_]);
      at_ += is_range ? 3 : 1;
    }
    if (filler_ && set_.size() < *partner_size_) {
      set_.insert(filler_->first, *partner_size_ - set_.size(), filler_->second);
    }
    return std::move(set_);
  }

 private:
  std::u32string_view rest() const { return std::u32string_view(syntax_).substr(at_); }

  void add_range(char32_t first, char32_t last) {
    if (is_surrogate(first) || is_surrogate(last)) {
      fail_usage("a range of bytes that are not characters needs --bytes");
    }
    if (first > last) {
      fail_usage("the range {}-{} runs backwards", character_text(first), character_text(last));
    }
    for (char32_t code = first; code <= last; ++code) {
      if (!is_surrogate(code)) set_ += code;
    }
    if (set_.size() > kMostCharacters) fail_usage("a set may list {} characters", kMostCharacters);
  }

  bool take_class() {
    if (rest().starts_with(U"[=") && rest().size() >= 5 && rest().substr(3).starts_with(U"=]")) {
      set_ += codes_[at_ + 2];
      at_ += 5;
      return true;
    }
    const std::size_t end = rest().find(U":]", 2);
    if (!rest().starts_with(U"[:") || end == std::u32string_view::npos) return false;
    const std::u32string_view name = rest().substr(2, end - 2);
    const auto* const found =
        std::ranges::find(kClasses, name, [](auto& each) { return each.first; });
    if (found == std::end(kClasses))
      fail_usage("no such class; there are [:alpha:], [:digit:] and the rest of POSIX's");
    for (std::size_t i = 0; i < found->second.size(); i += 2) {
      add_range(found->second[i], found->second[i + 1]);
    }
    at_ += end + 2;
    return true;
  }

  bool take_repeat() {
    if (rest().size() < 4 || rest()[0] != '[' || rest()[2] != '*') return false;
    const std::size_t end = rest().find_first_not_of(U"0123456789", 3);
    if (end == std::u32string_view::npos || rest()[end] != ']') return false;
    if (!partner_size_) fail_usage("a repeat like [x*3] may stand only in TO");
    const std::string digits(rest().begin() + 3, rest().begin() + end);
    std::size_t count = 0;
    const char* const last = digits.data() + digits.size();
    const auto parsed =
        std::from_chars(digits.data(), last, count, digits.starts_with('0') ? 8 : 10);
    if (!digits.empty() && (parsed.ec != std::errc() || parsed.ptr != last)) {
      fail_usage("'{}' is not a count of repeats", digits);
    }
    if (count == 0 && filler_) fail_usage("only one [x*] may stand in TO");
    if (count == 0) filler_ = {set_.size(), codes_[at_ + 1]};
    set_.append(std::min(count, *partner_size_ - std::min(*partner_size_, set_.size())),
                codes_[at_ + 1]);
    at_ += end + 1;
    return true;
  }

  std::optional<std::size_t> partner_size_;
  std::u32string codes_;
  std::u32string syntax_;  // the same, with a backslash for each that was escaped
  std::size_t at_ = 0;
  std::u32string set_;
  std::optional<std::pair<std::size_t, char32_t>> filler_;  // where "[x*]" stood, and its x
};

}  // namespace

std::u32string expand_set(std::string_view text, bool bytes,
                          std::optional<std::size_t> partner_size) {
  return SetReader(text, bytes, partner_size).expand();
}

}  // namespace linemill
