#include "steps/search/line_search.hpp"

#include "base/characters.hpp"

namespace linemill {
namespace {

constexpr std::size_t kLongestCharacter = 4;
// Reading fewer bytes than this takes less time than starting a stretch.
constexpr std::size_t kWorthSkipping = 32;

}  // namespace

bool LineSearch::scan_to_keep(Batch& batch) {
  // Finding one record takes as long as finding all those in so many bytes.
  constexpr std::size_t kRare = 1024;
  constexpr std::size_t kLeeway = 4;
  if (!scan(batch)) return false;
  if (!prefilter.has_needles()) return true;
  const std::size_t size = batch.text().size();
  std::uint32_t* const needles = rare_needles_.reserve(size / kRare + kLeeway + 2);
  std::size_t count = 0;
  for (std::size_t at = prefilter.first(); at < size; at = prefilter.find(at + 1, size)) {
    if (count > at / kRare + kLeeway) return true;
    needles[count++] = at;
  }
  needles[count] = size;
  const auto next = [needle = needles](std::size_t from) mutable {
    while (*needle < from) ++needle;
    return *needle;
  };
  if (!batch.keep_around(next, count)) return true;
  return prefilter.scan_again(batch.text());
}

bool LineSearch::rests() {
  constexpr int kRest = 15;
  if (4 * std::exchange(found_again_, 0) > 3 * std::exchange(sifted_, 0)) batches_to_rest_ = kRest;
  batches_to_rest_ = std::max(batches_to_rest_ - 1, 0);
  return batches_to_rest_ > 0;
}

// Every match holds a needle. So if matches are short, only the text around the needles is read:
// each round takes one stretch of every record that is still undecided.
bool LineSearch::sift(std::size_t count) {
  Automaton& automaton = matcher.automaton();
  if (!automaton.is_usable()) return false;
  sifted_ += count;
  const std::size_t longest = prefilter.has_needles() ? automaton.longest_match() : kLargestBatch;
  reach_ = std::min(longest, kLargestBatch) + kLongestCharacter;
  Automaton::Stretch stretches[kGroupSize];
  for (std::uint32_t i = 0; i < count; ++i)
    stretches[i] = stretch_around(candidates_[i].offset, 0, i);
  while (count > 0) {
    if (!automaton.search(lines_.text, {stretches, count})) return false;
    for (const Automaton::Stretch done : std::span(stretches, std::exchange(count, 0))) {
      Candidate& candidate = candidates_[done.label];
      candidate.has_match = done.has_match;
      if (done.ends_subject || done.has_match) continue;
      const std::size_t end = lines_.content_stop(candidate.index);
      const std::size_t needle = prefilter.find(done.stop - reach_ + 1, end);
      if (needle == end) continue;
      // Where needles are close together, the stretches double.
      const std::size_t extra =
          needle < done.stop + kWorthSkipping ? 2 * std::size_t{done.stop - done.start} : 0;
      stretches[count++] = stretch_around(needle, extra, done.label);
    }
  }
  return true;
}

Automaton::Stretch LineSearch::stretch_around(std::size_t needle, std::size_t extra,
                                              std::uint32_t candidate) const {
  const std::size_t index = candidates_[candidate].index;
  const std::size_t first = lines_.starts[index];
  const std::size_t end = lines_.content_stop(index);
  std::size_t start = needle - std::min(needle - first, reach_);
  // After three continuation bytes, another is a character of its own.
  const std::size_t earliest = start - std::min(start - first, kLongestCharacter - 1);
  std::size_t lead = start;
  while (lead > earliest && is_continuation(lines_.text[lead])) --lead;
  if (lead == first || !is_continuation(lines_.text[lead])) start = lead;
  const std::size_t wanted = needle + reach_ + extra;
  const std::size_t stop = wanted + kWorthSkipping < end ? wanted : end;
  return {static_cast<std::uint32_t>(start),
          static_cast<std::uint32_t>(stop),
          candidate,
          start == first,
          stop == end,
          false};
}

}  // namespace linemill
