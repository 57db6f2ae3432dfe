#include "steps/search/letter_case.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "simd/scan.hpp"
#include "steps/search/program.hpp"

namespace linemill {
namespace {

// No script past the second plane has case.
constexpr char32_t kCasedLimit = 0x20000;

constexpr char32_t ascii_upper(char32_t code) {
  return code >= 'a' && code <= 'z' ? code - 'a' + 'A' : code;
}

// The stretches of Unicode that have case at all. Between them are ideographs and the like.
constexpr std::pair<char32_t, char32_t> kCasedStretches[] = {
    {0, 0x2e00},        {0xa640, 0xac00},   {0xfb00, 0xfb20},   {0xff00, 0xff60},
    {0x10400, 0x10e00}, {0x118a0, 0x11900}, {0x16e40, 0x16f00}, {0x1e900, 0x1e960},
};

struct CasedCharacters {
  CasedCharacters() {
    std::string all;
    for (const auto& [first, stop] : kCasedStretches) all += characters_between(first, stop);
    // Besides letters: Roman numerals, circled letters and the Greek iota subscript.
    const char* const cased = R"([\p{L&}\x{2160}-\x{217f}\x{24b6}-\x{24e9}\x{345}])";
    for (const std::string_view each : pcre::find_all(cased, pcre::kUnicode, all)) {
      text += each;
      codes.set(first_character(each).code);
    }
  }

  std::string text;
  std::bitset<kCasedLimit> codes;
};

}  // namespace

std::vector<char32_t> case_variants(char32_t code) {
  // Most patterns are ASCII, and are spared the time that the table takes.
  if (code < 0x80) {
    const char32_t upper = ascii_upper(code);
    if (upper == 'K') return {'K', 'k', 0x212a};
    if (upper == 'S') return {'S', 's', 0x17f};
    if (upper >= 'A' && upper <= 'Z') return {upper, upper - 'A' + 'a'};
    return {code};
  }
  static const CasedCharacters cased;
  if (code >= kCasedLimit || !cased.codes[code]) return {code};
  std::vector<char32_t> variants;
  for (const std::string_view each :
       pcre::find_all(character_text(code), pcre::kUnicode | PCRE2_CASELESS, cased.text)) {
    variants.push_back(first_character(each).code);
  }
  return variants;
}

// Each character folds to its lowest variant, which is also the shortest.
CaseFolder::CaseFolder(std::string_view list, bool bytes) {
  for (std::size_t byte = 0; byte < ascii_.size(); ++byte) ascii_[byte] = ascii_upper(byte);
  if (bytes) return;
  folded_.resize(kCasedLimit);
  while (!list.empty()) {
    const Character next = first_character(list);
    list.remove_prefix(next.size);
    if (next.code >= kCasedLimit || folded_[next.code] != 0) continue;
    const std::vector<char32_t> variants = case_variants(next.code);
    for (const char32_t each : variants) folded_[each] = variants.front();
  }
}

std::string_view CaseFolder::fold(std::string_view text, char* out) const {
  if (folded_.empty() || simd::is_ascii(text)) {
    simd::map_bytes(text, ascii_, out);
    return {out, text.size()};
  }
  char* end = out;
  while (!text.empty()) {
    const Character next = first_character(text);
    const bool folds = next.code < kCasedLimit && folded_[next.code] != 0;
    end = put_character(folds ? folded_[next.code] : next.code, end);
    text.remove_prefix(next.size);
  }
  return {out, end};
}

}  // namespace linemill
