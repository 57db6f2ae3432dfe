#include "steps/search/requirements.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "base/characters.hpp"
#include "steps/search/letter_case.hpp"
#include "steps/search/program.hpp"

namespace linemill {
namespace {

constexpr auto kNone = std::string_view::npos;

// Thrown for a letter whose other cases needles cannot express. PCRE2 then sees every line.
struct Inexpressible {};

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

class Outliner {
 public:
  // With `assume_ascii`, a class stands for its ASCII members, and all others become exceptions.
  Outliner(bool bytes, bool assume_ascii) : bytes_(bytes), assume_ascii_(assume_ascii) {}

  void add_requirements(const Syntax& syntax, std::vector<Requirement>& all) {
    const Outline outline = outline_of(syntax);
    if (assume_ascii_ && !assumed_) return;
    Needles exceptions;
    for (const auto& [size, needle] : odd_variants_) exceptions.push_back(needle);
    if (assumed_) exceptions = {{simd::ByteSet().set() << 0x80}};
    for (const Needles& needles : outline.required()) {
      all.push_back({needles, exceptions, outline.is_exact && needles == outline.starts});
    }
  }

 private:
  Outline outline_of(const Syntax& syntax) {
    using Kind = Syntax::Kind;
    caseless_ = syntax.caseless;
    if (syntax.kind == Kind::literal) return literal(syntax.text);
    if (syntax.kind == Kind::set) return one_of(syntax.text);
    if (syntax.kind == Kind::backreference) return {};
    if (syntax.kind == Kind::sequence) {
      Outline whole = Outline::of({});
      for (const Syntax& part : syntax.parts) whole.append(outline_of(part));
      return whole;
    }
    if (syntax.parts.empty()) return Outline::assertion();
    std::vector<Outline> branches;
    branches.reserve(syntax.parts.size());
    for (const Syntax& part : syntax.parts) branches.push_back(outline_of(part));
    Outline outline = Outline::either(branches);
    if (syntax.kind == Kind::repeat) outline = outline.repeated(syntax.least, syntax.most);
    if (syntax.lazy || syntax.kind == Kind::atomic) outline.is_exact = false;
    return outline;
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

  Outline literal(std::string_view text) {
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
        if (variant.size() == 1) throw Inexpressible{};
        allow(odd_variants_[variant.size()], variant);
      }
    }
  }

  bool bytes_;
  bool assume_ascii_;
  bool caseless_ = false;  // of the literal or the set at hand
  bool assumed_ = false;
  std::map<std::size_t, Needle> odd_variants_;  // by size: those of another size than their letter
};

}  // namespace

std::vector<Requirement> requirements_of(const Syntax& syntax, bool bytes) {
  std::vector<Requirement> all;
  try {
    Outliner(bytes, false).add_requirements(syntax, all);
    Outliner(bytes, true).add_requirements(syntax, all);
  } catch (const Inexpressible&) {
    return {};
  }
  return all;
}

}  // namespace linemill
