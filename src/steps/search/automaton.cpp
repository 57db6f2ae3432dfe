#include "steps/search/automaton.hpp"

#include <algorithm>

#include "steps/search/transitions.hpp"

namespace linemill {
namespace {

using State = Transitions::State;
using Stretch = Automaton::Stretch;

constexpr State kSpecial = Transitions::kSpecial;

// One stretch on its way through the automaton.
struct Lane {
  Lane() = default;
  Lane(const char* text, Stretch& given)
      : at(reinterpret_cast<const std::uint8_t*>(text) + given.start),
        left(given.stop - given.start),
        state(given.starts_subject ? Transitions::kAtStart : Transitions::kMidway),
        stretch(&given) {}

  const std::uint8_t* at = nullptr;
  std::size_t left = 0;
  State state = 0;
  Stretch* stretch = nullptr;
};

// Each look-up waits for the one before, so a core does several lanes in the time of one. Stops
// before the first step in which any of them would end or reach a special state.
template <std::size_t... kIndex>
[[gnu::always_inline]] inline void advance(const State* table, Lane* lanes,
                                           std::index_sequence<kIndex...> /*indexes*/) {
  const std::size_t most = std::min({lanes[kIndex].left...});
  const std::uint8_t* const bytes[] = {lanes[kIndex].at...};
  std::size_t states[] = {lanes[kIndex].state...};
  std::size_t done = 0;
  for (; done < most; ++done) {
    const State next[] = {table[states[kIndex] + bytes[kIndex][done]]...};
    if (((next[kIndex] | ...) & kSpecial) != 0) break;
    ((states[kIndex] = next[kIndex]), ...);
  }
  ((lanes[kIndex].state = states[kIndex], lanes[kIndex].at += done, lanes[kIndex].left -= done),
   ...);
}

// Makes sure that the lane's next step is an ordinary one, or else gives its stretch the answer.
[[gnu::always_inline]] inline bool goes_on(Transitions& transitions, const Lane& lane) {
  State next = Transitions::kFailed;
  if (lane.left > 0) {
    next = transitions.next(lane.state, *lane.at);
    if ((next & kSpecial) == 0) return true;
  } else if (lane.stretch->ends_subject) {
    next = transitions.next(lane.state, Transitions::kEndOfText);
  }
  lane.stretch->has_match = next == Transitions::kMatched;
  return false;
}

// Runs kCount lanes for as long as there are stretches for them all, and then one fewer.
template <std::size_t kCount>
void run(Transitions& transitions, Lane* lanes, const char* text, std::span<Stretch> waiting) {
  for (;;) {
    advance(transitions.table(), lanes, std::make_index_sequence<kCount>());
    for (Lane& lane : std::span(lanes, kCount)) {
      if (goes_on(transitions, lane)) continue;
      if (waiting.empty()) {
        lane = lanes[kCount - 1];
        if constexpr (kCount > 1) run<kCount - 1>(transitions, lanes, text, waiting);
        return;
      }
      lane = Lane(text, waiting.front());
      waiting = waiting.subspan(1);
    }
  }
}

template <std::size_t kCount>
void start(Transitions& transitions, const char* text, std::span<Stretch> stretches) {
  if (stretches.size() >= kCount) {
    Lane lanes[kCount];
    for (std::size_t i = 0; i < kCount; ++i) lanes[i] = Lane(text, stretches[i]);
    run<kCount>(transitions, lanes, text, stretches.subspan(kCount));
  } else if constexpr (kCount > 1) {
    start<kCount - 1>(transitions, text, stretches);
  }
}

}  // namespace

Automaton::Automaton(const Nfa* nfa, Budget& budget) : nfa_(nfa), budget_(budget) {}

Automaton::~Automaton() = default;

std::size_t Automaton::longest_match() const {
  return nfa_->longest_match;
}

bool Automaton::search(const char* text, std::span<Stretch> stretches) {
  constexpr std::size_t kLanes = 4;
  try {
    if (!transitions_) transitions_ = std::make_unique<Transitions>(*nfa_, budget_);
    start<kLanes>(*transitions_, text, stretches);
    return true;
  } catch (const Transitions::Overgrown&) {
    transitions_.reset();
    nfa_ = nullptr;
    return false;
  }
}

}  // namespace linemill
