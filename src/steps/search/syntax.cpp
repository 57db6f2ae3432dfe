#include "steps/search/syntax.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/numbers.hpp"

namespace linemill {
namespace {

using Kind = Syntax::Kind;

constexpr auto kNone = std::string_view::npos;

// Thrown for syntax whose meaning this file does not follow.
struct Unfamiliar {};

Syntax around(Kind kind, Syntax part) {
  Syntax whole{kind};
  whole.parts.push_back(std::move(part));
  return whole;
}

class Parser {
 public:
  Parser(std::string_view pattern, const TextOptions& options)
      : rest_(pattern), bytes_(options.bytes), caseless_(options.ignore_case) {}

  Syntax whole() {
    Syntax syntax = alternatives();
    if (!rest_.empty()) throw Unfamiliar{};
    return syntax;
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  std::string_view take_bytes(std::size_t count) {
    if (count > rest_.size()) throw Unfamiliar{};
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  // How many bytes there are up to and including the next `last`.
  std::size_t through(std::string_view last) const {
    const std::size_t at = rest_.find(last);
    if (at == kNone) throw Unfamiliar{};
    return at + last.size();
  }

  Syntax alternatives() {
    Syntax either{Kind::either};
    do {
      std::vector<Syntax>& parts = either.parts.emplace_back().parts;
      while (!rest_.empty() && !is_one_of(rest_[0], "|)")) parts.push_back(quantified(atom()));
    } while (take("|"));
    return either;
  }

  bool at_counts() const {
    return rest_.size() > 1 && rest_[0] == '{' && is_one_of(rest_[1], "0123456789, \t");
  }

  Syntax quantified(Syntax part) {
    std::size_t least = 0;
    std::size_t most = Syntax::kUnbounded;
    if (take("+")) {
      least = 1;
    } else if (take("?")) {
      most = 1;
    } else if (at_counts()) {
      const std::string_view braces = take_bytes(through("}"));
      const std::string_view counts = braces.substr(1, braces.size() - 2);
      const std::size_t comma = counts.find(',');
      least = count(counts.substr(0, comma));
      if (!counts.ends_with(',') || comma + 1 != counts.size())
        most = count(counts.substr(comma + 1));
    } else if (!take("*")) {
      return part;
    }
    Syntax repeat = around(Kind::repeat, std::move(part));
    repeat.least = least;
    repeat.most = most;
    if (take("+")) return around(Kind::atomic, std::move(repeat));
    repeat.lazy = take("?");
    return repeat;
  }

  // Releases of PCRE2 differ on braces that hold anything else.
  static std::size_t count(std::string_view digits) {
    const auto value = parse_count(digits);
    if (!value) throw Unfamiliar{};
    return *value;
  }

  Syntax atom() {
    if (take("(")) return group();
    if (take("^")) return {multiline_ ? Kind::other_assertion : Kind::start};
    if (take("$")) return {multiline_ ? Kind::other_assertion : Kind::end};
    if (rest_[0] == '.') return set(1);
    if (rest_[0] == '[') return set(class_size());
    if (rest_[0] == '\\') return escape();
    if (is_one_of(rest_[0], "*+?") || at_counts()) throw Unfamiliar{};
    return literal();
  }

  Syntax group() {
    const bool outer_caseless = caseless_;
    const bool looks_around = take("?=") || take("?!") || take("?<=") || take("?<!");
    const bool atomic = !looks_around && take("?>");
    if (!looks_around && !atomic && take("?")) {
      if (take("<") || take("P<")) {
        if (take("*")) throw Unfamiliar{};
        take_bytes(through(">"));
      } else if (read_flags(); take(")")) {
        return {};
      } else if (!take(":")) {
        throw Unfamiliar{};
      }
    }
    Syntax inside = alternatives();
    if (!take(")")) throw Unfamiliar{};
    caseless_ = outer_caseless;
    if (looks_around) return {Kind::other_assertion};
    if (atomic) return around(Kind::atomic, std::move(inside));
    return inside;
  }

  void read_flags() {
    for (; !rest_.empty() && is_one_of(rest_[0], "ims"); take_bytes(1)) {
      caseless_ |= rest_[0] == 'i';
      multiline_ |= rest_[0] == 'm';
    }
    if (take("-i")) caseless_ = false;
  }

  Syntax escape() {
    if (take("\\A")) return {Kind::start};
    if (take("\\z")) return {Kind::end};
    if (take("\\Z")) return {Kind::other_assertion};
    if (take("\\b")) return {Kind::word_boundary};
    if (take("\\B")) return {Kind::no_word_boundary};
    const char letter = rest_.size() > 1 ? rest_[1] : 'Q';
    const bool braced = rest_.substr(1).find('{') == 1;
    if (is_punctuation(letter)) {
      take("\\");
      return literal();
    }
    if (is_one_of(letter, "dDsSwWhHvVaefnrt")) return set(2);
    if (is_one_of(letter, "pPx") && braced) return set(through("}"));
    if (is_one_of(letter, "pP")) return set(3);
    if (letter == 'x') {
      const std::string_view next = rest_.substr(2, 2);
      return set(2 + std::min(next.find_first_not_of("0123456789abcdefABCDEF"), next.size()));
    }
    const bool one_digit = rest_.size() == 2 || !is_digit(rest_[2]);
    if (!is_one_of(letter, "123456789") || !one_digit) throw Unfamiliar{};
    take_bytes(2);
    return {Kind::backreference};
  }

  std::size_t class_size() const {
    std::size_t at = rest_.starts_with("[^") ? 2 : 1;
    for (const std::size_t first = at; at < rest_.size(); ++at) {
      if (rest_[at] == ']' && at > first) return at + 1;
      if (rest_[at] == '\\') {
        ++at;
        if (at < rest_.size() && is_one_of(rest_[at], "QEc")) break;
      } else if (rest_.substr(at).starts_with("[:")) {
        const std::size_t end = rest_.find_first_not_of("^abcdefghijklmnopqrstuvwxyz", at + 2);
        if (end == kNone || !rest_.substr(end).starts_with(":]")) break;
        at = end + 1;
      }
    }
    throw Unfamiliar{};
  }

  Syntax set(std::size_t size) { return {Kind::set, take_bytes(size), caseless_}; }

  Syntax literal() {
    return {Kind::literal, take_bytes(bytes_ ? 1 : first_character(rest_).size), caseless_};
  }

  std::string_view rest_;
  bool bytes_;
  bool caseless_;
  bool multiline_ = false;  // anywhere before, even in a group that has closed
};

}  // namespace

std::optional<Syntax> syntax_of(std::string_view pattern, const TextOptions& options) {
  try {
    return Parser(pattern, options).whole();
  } catch (const Unfamiliar&) {
    return std::nullopt;
  }
}

std::size_t longest_match(const Syntax& syntax, bool bytes) {
  // Nothing below this overflows when multiplied by a repeat's count.
  constexpr std::size_t kHuge = std::size_t{1} << 30;
  constexpr std::size_t kLongestCharacter = 4;
  if (syntax.kind == Kind::backreference) return Syntax::kUnbounded;
  if (syntax.kind == Kind::literal && !syntax.caseless) return syntax.text.size();
  if (!syntax.text.empty()) return bytes ? 1 : kLongestCharacter;
  std::size_t total = 0;
  for (const Syntax& part : syntax.parts) {
    const std::size_t size = std::min(longest_match(part, bytes), kHuge);
    total = syntax.kind == Kind::either ? std::max(total, size) : total + size;
  }
  if (syntax.kind == Kind::repeat) total *= std::min(syntax.most, kHuge);
  return total < kHuge ? total : Syntax::kUnbounded;
}

}  // namespace linemill
