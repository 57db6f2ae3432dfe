#include "steps/search/requirements.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <optional>

#include "base/characters.hpp"
#include "base/numbers.hpp"
#include "steps/search/letter_case.hpp"
#include "steps/search/program.hpp"

namespace linemill {
namespace {

constexpr auto kNone = std::string_view::npos;

// Thrown for syntax whose meaning this file does not follow. PCRE2 then sees every line.
struct Unfamiliar {};

bool is_one_of(char byte, std::string_view bytes) {
  return bytes.find(byte) != kNone;
}

bool is_punctuation(char byte) {
  const char lower = static_cast<char>(byte | 0x20);
  return (byte & 0x80) == 0 && !(byte >= '0' && byte <= '9') && !(lower >= 'a' && lower <= 'z');
}

void allow(Needle& needle, std::string_view bytes) {
  needle.resize(bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) needle[i].set(static_cast<std::uint8_t>(bytes[i]));
}

// Characters that differ in two of their bytes combine into others, so their needle is not exact.
Outline outline_of_characters(const Needle& needle) {
  Outline outline = Outline::of(needle);
  outline.is_exact = std::ranges::count_if(needle, [](auto& set) { return set.count() > 1; }) <= 1;
  return outline;
}

// The highest character of a class that plainly lists its members, or nothing for any other.
std::optional<char32_t> highest_listed(std::string_view atom) {
  if (atom == "." || atom.starts_with("[^") || atom.find("[:") != kNone) return std::nullopt;
  char32_t highest = 0x7f;
  for (std::size_t i = 0; i < atom.size();) {
    const Character next = first_character(atom.substr(i));
    i += next.size;
    highest = std::max(highest, next.code);
    if (is_surrogate(next.code)) return std::nullopt;
    if (next.code != '\\') continue;
    if (!is_punctuation(atom[i]) && !is_one_of(atom[i], "aefnrt")) return std::nullopt;
    ++i;
  }
  return highest;
}

// Reads a pattern's structure. What a class matches is asked of PCRE2 and not worked out here.
class PatternReader {
 public:
  // With `assume_ascii`, a class stands for its ASCII members, and all others become exceptions.
  PatternReader(std::string_view pattern, const TextOptions& options, bool assume_ascii)
      : rest_(pattern),
        bytes_(options.bytes),
        caseless_(options.ignore_case),
        assume_ascii_(assume_ascii) {}

  void add_requirements(std::vector<Requirement>& all) {
    const Outline outline = alternatives();
    if (!rest_.empty()) throw Unfamiliar{};
    if (assume_ascii_ && !assumed_) return;
    Needles exceptions;
    for (const auto& [size, needle] : odd_variants_) exceptions.push_back(needle);
    if (assumed_) exceptions = {{simd::ByteSet().set() << 0x80}};
    for (const Needles& needles : outline.required()) {
      all.push_back({needles, exceptions, outline.is_exact && needles == outline.starts});
    }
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

  Outline alternatives() {
    std::vector<Outline> branches;
    do {
      Outline& branch = branches.emplace_back(Outline::of({}));
      while (!rest_.empty() && !is_one_of(rest_[0], "|)")) branch.append(quantified(atom()));
    } while (take("|"));
    return Outline::either(branches);
  }

  Outline quantified(const Outline& part) {
    constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();
    std::size_t least = 0;
    std::size_t most = kAny;
    if (take("+")) {
      least = 1;
    } else if (take("?")) {
      most = 1;
    } else if (rest_.size() > 1 && rest_[0] == '{' && is_one_of(rest_[1], "0123456789, \t")) {
      const std::string_view braces = take_bytes(through("}"));
      const std::string_view counts = braces.substr(1, braces.size() - 2);
      const std::size_t comma = counts.find(',');
      least = count(counts.substr(0, comma));
      if (!counts.ends_with(',') || comma + 1 != counts.size())
        most = count(counts.substr(comma + 1));
    } else if (!take("*")) {
      return part;
    }
    Outline result = part.repeated(least, most);
    if (take("+") || take("?")) result.is_exact = false;
    return result;
  }

  // Releases of PCRE2 differ on braces that hold anything else.
  static std::size_t count(std::string_view digits) {
    const auto value = parse_count(digits);
    if (!value) throw Unfamiliar{};
    return *value;
  }

  Outline atom() {
    if (take("(")) return group();
    if (take("^") || take("$")) return Outline::assertion();
    if (rest_[0] == '.') return one_of(take_bytes(1));
    if (rest_[0] == '[') return one_of(take_bytes(class_size()));
    if (rest_[0] == '\\') return escape();
    if (is_one_of(rest_[0], "*+?")) throw Unfamiliar{};
    if (rest_.size() > 1 && rest_[0] == '{' && is_one_of(rest_[1], "0123456789, \t"))
      throw Unfamiliar{};
    return literal();
  }

  Outline group() {
    const bool outer_caseless = caseless_;
    const bool looks_around = take("?=") || take("?!") || take("?<=") || take("?<!");
    const bool atomic = !looks_around && take("?>");
    if (!looks_around && !atomic && take("?")) {
      if (take("<") || take("P<")) {
        if (take("*")) throw Unfamiliar{};
        take_bytes(through(">"));
      } else if (read_flags(); take(")")) {
        return Outline::of({});
      } else if (!take(":")) {
        throw Unfamiliar{};
      }
    }
    Outline inside = alternatives();
    if (!take(")")) throw Unfamiliar{};
    caseless_ = outer_caseless;
    if (atomic) inside.is_exact = false;
    return looks_around ? Outline::assertion() : inside;
  }

  void read_flags() {
    while (!rest_.empty() && is_one_of(rest_[0], "ims")) caseless_ |= take_bytes(1) == "i";
    if (take("-i")) caseless_ = false;
  }

  Outline escape() {
    const char letter = rest_.size() > 1 ? rest_[1] : 'Q';
    const bool braced = rest_.substr(1).find('{') == 1;
    if (is_punctuation(letter)) {
      take("\\");
      return literal();
    }
    if (is_one_of(letter, "bBAzZ")) {
      take_bytes(2);
      return Outline::assertion();
    }
    if (is_one_of(letter, "dDsSwWhHvVaefnrt")) return one_of(take_bytes(2));
    if (is_one_of(letter, "pPx") && braced) return one_of(take_bytes(through("}")));
    if (is_one_of(letter, "pP")) return one_of(take_bytes(3));
    if (letter == 'x') {
      const std::size_t digits = rest_.substr(2, 2).find_first_not_of("0123456789abcdefABCDEF");
      return one_of(take_bytes(2 + std::min<std::size_t>(digits, 2)));
    }
    const bool one_digit = rest_.size() == 2 || !is_one_of(rest_[2], "0123456789");
    if (!is_one_of(letter, "123456789") || !one_digit) throw Unfamiliar{};
    take_bytes(2);
    return {};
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

  Outline one_of(std::string_view atom) {
    // A range that reaches past the surrogates takes in the strays.
    const std::optional<char32_t> highest = highest_listed(atom);
    if (!bytes_ && highest && *highest < 0xd800) return listed(atom, *highest);
    if (!bytes_ && !assume_ascii_) return {};
    assumed_ = !bytes_;
    std::string all(bytes_ ? 0x100 : 0x80, '\0');
    std::iota(all.begin(), all.end(), '\0');
    const std::uint32_t options = (bytes_ ? 0 : pcre::kUnicode) | (caseless_ ? PCRE2_CASELESS : 0);
    Needle needle(1);
    for (const std::string_view each : pcre::find_all(atom, options, all)) allow(needle, each);
    return Outline::of(needle);
  }

  // A needle for each size of character among the class's members.
  Outline listed(std::string_view atom, char32_t highest) {
    const std::string all = characters_between(0, highest + 1);
    std::map<std::size_t, Needle> by_size;
    for (const std::string_view each : pcre::find_all(atom, pcre::kUnicode, all)) {
      allow_in_any_case(by_size[each.size()], each);
    }
    std::vector<Outline> sizes;
    sizes.reserve(by_size.size());
    for (const auto& [size, needle] : by_size) sizes.push_back(outline_of_characters(needle));
    return Outline::either(sizes);
  }

  Outline literal() {
    const std::string_view text = take_bytes(bytes_ ? 1 : first_character(rest_).size);
    Needle needle;
    allow_in_any_case(needle, text);
    Outline outline = outline_of_characters(needle);
    // A stray's byte may also be part of a valid character.
    if (!bytes_ && is_surrogate(first_character(text).code)) outline.is_exact = false;
    return outline;
  }

  void allow_in_any_case(Needle& needle, std::string_view character) {
    allow(needle, character);
    const char32_t code = first_character(character).code;
    if (!caseless_ || is_surrogate(code)) return;
    for (const char32_t each : case_variants(code)) {
      const std::string variant = character_text(each);
      if (variant.size() == character.size()) {
        allow(needle, variant);
      } else if (!bytes_) {
        // The Kelvin sign's own variants are ASCII, which the exceptions may not be.
        if (variant.size() == 1) throw Unfamiliar{};
        allow(odd_variants_[variant.size()], variant);
      }
    }
  }

  std::string_view rest_;
  bool bytes_;
  bool caseless_;
  bool assume_ascii_;
  bool assumed_ = false;
  std::map<std::size_t, Needle> odd_variants_;  // by size: those of another size than their letter
};

}  // namespace

std::vector<Requirement> requirements_of(std::string_view pattern, const TextOptions& options) {
  std::vector<Requirement> all;
  try {
    PatternReader(pattern, options, false).add_requirements(all);
    PatternReader(pattern, options, true).add_requirements(all);
  } catch (const Unfamiliar&) {
    return {};
  }
  return all;
}

}  // namespace linemill
