#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "steps/search/program.hpp"
#include "steps/search/syntax.hpp"

namespace linemill {

// A regular pattern as a graph (Thompson's), in which a text has a match if it spells a path from
// `entry` to the node that accepts. Constant, and so shared by all workers.
struct Nfa {
  using Index = char16_t;
  // A bit for each of the atoms that a character matches.
  using Classes = std::uint64_t;

  struct Node {
    enum class Kind : std::uint8_t { accept, fork, character, assertion };
    Kind kind = Kind::accept;
    Index next = 0;
    Index other = 0;                                  // a fork's second way
    Classes atom = 0;                                 // what a character must match
    Syntax::Kind assertion = Syntax::Kind::sequence;  // start, end or one about words
  };

  // Null if the pattern is not regular, or is too large.
  static std::unique_ptr<const Nfa> of(const Syntax& syntax, bool bytes);

  std::vector<Node> nodes;
  Index entry = 0;
  // Each matches a run of one literal or class.
  std::vector<pcre::Code> atoms;
  Classes word = 0;  // the atom "\w", if the pattern asks for word boundaries
  bool bytes = false;
  bool is_anchored = false;  // a match can begin only at the start
  std::size_t longest_match = 0;
};

}  // namespace linemill
