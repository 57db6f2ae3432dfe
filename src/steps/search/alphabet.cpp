#include "steps/search/alphabet.hpp"

#include "base/characters.hpp"

namespace linemill {

Alphabet::Alphabet(const Nfa& nfa)
    : nfa_(nfa), data_(pcre::allocated(pcre2_match_data_create(1, nullptr))) {}

const Alphabet::Page& Alphabet::page_of(char32_t code) {
  const Page*& page = by_number_[code / kPageSize];
  if (page == nullptr) page = &*distinct_.insert(ask(code - code % kPageSize)).first;
  return *page;
}

Alphabet::Page Alphabet::ask(char32_t first) const {
  char text[4 * kPageSize];
  char* end = text;
  for (char32_t code = first; code < first + kPageSize; ++code) {
    if (nfa_.bytes) {
      *end++ = static_cast<char>(code);
    } else {
      end = put_code(code, end);
    }
  }
  const std::size_t width = nfa_.bytes || first < 0x80 ? 1
                            : first < 0x800            ? 2
                            : first < 0x10000          ? 3
                                                       : 4;
  Page page{};
  for (std::size_t atom = 0; atom < nfa_.atoms.size(); ++atom) {
    for (const std::string_view run : pcre::find_all(nfa_.atoms[atom], data_, {text, end})) {
      for (std::size_t at = 0; at < run.size(); at += width) {
        page[(run.data() + at - text) / width] |= Nfa::Classes{1} << atom;
      }
    }
  }
  return page;
}

}  // namespace linemill
