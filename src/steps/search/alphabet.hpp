#pragma once

#include <array>
#include <set>
#include <unordered_map>

#include "steps/search/nfa.hpp"

namespace linemill {

// Which of a pattern's atoms each character matches. PCRE2 is asked about one page of characters
// at a time, when the text first has one of them. For one worker.
class Alphabet {
 public:
  // In UTF-8, the characters of a page differ in their last byte alone.
  static constexpr char32_t kPageSize = 64;
  using Page = std::array<Nfa::Classes, kPageSize>;

  explicit Alphabet(const Nfa& nfa);

  // Pages that are equal, as most of one script are, have the same address.
  const Page& page_of(char32_t code);

 private:
  Page ask(char32_t first) const;

  const Nfa& nfa_;
  pcre::MatchData data_;
  std::set<Page> distinct_;
  std::unordered_map<char32_t, const Page*> by_number_;
};

}  // namespace linemill
