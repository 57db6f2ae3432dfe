#include "steps/search/transitions.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/numbers.hpp"

namespace linemill {
namespace {

using Node = Nfa::Node;
using State = Transitions::State;

constexpr char32_t kPageSize = Alphabet::kPageSize;

// Of the character that this byte begins, if the right ones follow.
std::size_t announced_size(unsigned char lead) {
  if (lead < 0xc2 || lead > 0xf4) return 1;
  return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

template <class... Values>
std::string key_of(const Values&... values) {
  std::string key;
  (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return key;
}

}  // namespace

Transitions::Transitions(const Nfa& nfa, Budget& budget)
    : nfa_(nfa),
      alphabet_(nfa),
      most_bytes_(std::min<std::uint64_t>(4 * kMiB, budget.limit() / 128)),
      table_(budget),
      charge_(budget) {
  between_characters({}, Before::start);
  between_characters({}, Before::unseen);
}

State Transitions::learn(State from, std::size_t column) {
  const Meaning& meaning = meanings_[from / kRowSize];
  const State whole = meaning.pending.empty() ? from : meaning.whole;
  const auto byte = static_cast<char>(column);
  State to = 0;
  if (!meaning.pending.empty() && (column == kEndOfText || !is_continuation(byte))) {
    to = after_strays(whole, meaning.pending.size());
    if ((to & kSpecial) == 0) to = next(to, column);
  } else if (column == kEndOfText) {
    to = after_character(whole, 0, true);
  } else if (nfa_.bytes) {
    return learn_page(from, whole, column, column);
  } else {
    const std::string bytes = meaning.pending + byte;
    const char32_t code = first_character(bytes).code;
    if (!is_surrogate(code)) return learn_page(from, whole, code, column);
    to = after_bytes(whole, bytes);
  }
  return table_[from + column] = to;
}

// The column ends this character, and those around it end the others of its page.
State Transitions::learn_page(State from, State whole, char32_t code, std::size_t column) {
  const Alphabet::Page& page = alphabet_.page_of(code);
  const Nfa::Classes classes = page[code % kPageSize];
  const State to = after_character(whole, classes);
  State* const columns = &table_[from + column - code % kPageSize];
  for (std::size_t i = 0; i < kPageSize; ++i) {
    if (page[i] == classes) columns[i] = to;
  }
  return to;
}

// The bytes are no character, or not yet.
State Transitions::after_bytes(State whole, const std::string& bytes) {
  const std::size_t size = announced_size(bytes[0]);
  if (size == 1) return after_strays(whole, 1);
  if (bytes.size() + 1 < size)
    return state_for('b' + key_of(whole) + bytes, {{}, {}, bytes, whole});
  // Whether one more byte makes a valid character does not depend on which continuation it is.
  const char32_t code = first_character(bytes + '\x80').code;
  if (is_surrogate(code)) return after_strays(whole, bytes.size());
  const auto page = reinterpret_cast<std::uintptr_t>(&alphabet_.page_of(code));
  return state_for('p' + key_of(whole, size, page), {{}, {}, bytes, whole});
}

State Transitions::after_strays(State whole, std::size_t count) {
  constexpr char32_t kStray = stray_code(0x80);
  const Nfa::Classes classes = alphabet_.page_of(kStray)[kStray % kPageSize];
  for (; count > 0 && (whole & kSpecial) == 0; --count) whole = after_character(whole, classes);
  return whole;
}

State Transitions::after_character(State whole, Nfa::Classes classes, bool at_end) {
  const Meaning& meaning = meanings_[whole / kRowSize];
  const bool is_word = (classes & nfa_.word) != 0;
  const auto holds = [&](Syntax::Kind assertion) {
    if (assertion == Syntax::Kind::start) return meaning.before == Before::start;
    if (assertion == Syntax::Kind::end) return at_end;
    const bool is_boundary = (meaning.before == Before::word) != is_word;
    return is_boundary == (assertion == Syntax::Kind::word_boundary);
  };

  std::u16string waiting = meaning.threads;
  if (meaning.before != Before::unseen) waiting += nfa_.entry;
  std::vector<bool> seen(nfa_.nodes.size());
  std::u16string threads;
  while (!waiting.empty()) {
    const Nfa::Index index = waiting.back();
    waiting.pop_back();
    if (seen[index]) continue;
    seen[index] = true;
    const Node& node = nfa_.nodes[index];
    if (node.kind == Node::Kind::accept) return kMatched;
    if (node.kind == Node::Kind::fork) waiting += {node.next, node.other};
    if (node.kind == Node::Kind::assertion && holds(node.assertion)) waiting += node.next;
    if ((node.atom & classes) != 0) threads += node.next;
  }
  if (at_end || (threads.empty() && nfa_.is_anchored)) return kFailed;
  std::sort(threads.begin(), threads.end());
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  return between_characters(std::move(threads), is_word ? Before::word : Before::other);
}

State Transitions::between_characters(std::u16string threads, Before before) {
  std::string key = 'w' + key_of(before);
  key.append(reinterpret_cast<const char*>(threads.data()), threads.size() * sizeof threads[0]);
  return state_for(std::move(key), {std::move(threads), before});
}

State Transitions::state_for(std::string key, Meaning meaning) {
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  const std::size_t bookkeeping = 2 * (sizeof(Meaning) + key.size());
  bytes_ += bookkeeping + kRowSize * sizeof(State);
  if (bytes_ > most_bytes_) throw Overgrown{};
  charge_.add(bookkeeping);
  const auto state = static_cast<State>(meanings_.size() * kRowSize);
  std::fill_n(table_.reserve(state + kRowSize, state) + state, kRowSize, kUnknown);
  meanings_.push_back(std::move(meaning));
  by_key_.emplace(std::move(key), state);
  return state;
}

}  // namespace linemill
