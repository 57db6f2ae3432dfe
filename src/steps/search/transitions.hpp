#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>

#include "base/buffer.hpp"
#include "steps/search/alphabet.hpp"

namespace linemill {

// The table of a deterministic automaton that says whether a text has a match, in one look-up for
// each byte. It is filled in as the text calls for it. For one worker.
//
// A state is the offset of its row. A match is seen once the character after it has been, since
// "\b" and "$" depend on that.
class Transitions {
 public:
  using State = std::uint32_t;
  // States with this bit have no row.
  static constexpr State kSpecial = State{1} << 31;
  static constexpr State kMatched = kSpecial;
  static constexpr State kFailed = kSpecial + 1;
  static constexpr State kUnknown = kSpecial + 2;
  // After the bytes' columns.
  static constexpr std::size_t kEndOfText = 256;
  static constexpr State kRowSize = kEndOfText + 1;

  static constexpr State kAtStart = 0;
  // For entering a text at any other character. No match begins at that one.
  static constexpr State kMidway = kRowSize;

  // Thrown when the states would take too much memory.
  struct Overgrown {};

  Transitions(const Nfa& nfa, Budget& budget);

  // Moves when next() adds a state.
  const State* table() const { return table_.data(); }

  // Never kUnknown. `from` has a row.
  State next(State from, std::size_t column) {
    const State known = table_[from + column];
    return known != kUnknown ? known : learn(from, column);
  }

 private:
  enum class Before : std::uint8_t { start, unseen, word, other };

  struct Meaning {
    // Between characters: the nodes that those so far have led to, and what the last one was.
    std::u16string threads{};
    Before before = Before::other;
    // Within a character: its bytes so far, or others that lead to the same, and the state before.
    std::string pending{};
    State whole = 0;
  };

  State learn(State from, std::size_t column);
  State learn_page(State from, State whole, char32_t code, std::size_t column);
  State after_bytes(State whole, const std::string& bytes);
  State after_strays(State whole, std::size_t count);
  State after_character(State whole, Nfa::Classes classes, bool at_end = false);
  State between_characters(std::u16string threads, Before before);
  State state_for(std::string key, Meaning meaning);

  const Nfa& nfa_;
  Alphabet alphabet_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  Buffer<State> table_;
  std::deque<Meaning> meanings_;
  std::unordered_map<std::string, State> by_key_;
  Charge charge_;
};

}  // namespace linemill
