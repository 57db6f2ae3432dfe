#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/budget.hpp"

namespace linemill {

struct Nfa;
class Transitions;

// Says whether texts have a match, in time that depends only on their size. For one worker.
class Automaton {
 public:
  // All or part of a subject, as offsets in a text. A part begins at a character. A match counts
  // if the characters on both sides of it are in the part too, or the subject has none.
  struct Stretch {
    std::uint32_t start;
    std::uint32_t stop;
    std::uint32_t label;  // the caller's
    bool starts_subject;
    bool ends_subject;
    bool has_match;
  };

  // The graph outlives this. Without one, no search succeeds.
  Automaton(const Nfa* nfa, Budget& budget);
  ~Automaton();

  bool is_usable() const { return nfa_ != nullptr; }
  // In bytes; huge if there is no bound. Only while usable.
  std::size_t longest_match() const;

  // Sets `has_match` in each. False if the pattern has proved to need too many states, and the
  // automaton is no longer usable.
  bool search(const char* text, std::span<Stretch> stretches);

 private:
  const Nfa* nfa_;
  Budget& budget_;
  std::unique_ptr<Transitions> transitions_;
};

}  // namespace linemill
