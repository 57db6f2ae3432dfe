#include "steps/search/needles.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace linemill {
namespace {

constexpr std::size_t kMostSets = 6;

bool is_useless(const Needles& needles) {
  return std::ranges::any_of(needles, &Needle::empty);
}

// Roughly the bits of information in the weakest needle, less a price for searching for many.
int worth(const Needles& needles) {
  int least = 48;
  for (const Needle& needle : needles) {
    int bits = 0;
    for (const simd::ByteSet& set : needle)
      bits += std::max<int>(7 - std::bit_width(set.count()), 0);
    least = std::min(least, bits);
  }
  return least - 3 * static_cast<int>(std::bit_width(needles.size()));
}

void add_set(std::vector<Needles>& sets, const Needles& added) {
  if (is_useless(added) || std::ranges::find(sets, added) != sets.end()) return;
  const int value = worth(added);
  sets.insert(std::ranges::find_if(sets, [&](const Needles& set) { return worth(set) < value; }),
              added);
  if (sets.size() > kMostSets) sets.pop_back();
}

// Each of `first` followed by each of `second`, unless those are too many or too long.
std::optional<Needles> product(const Needles& first, const Needles& second) {
  if (first.size() * second.size() > kMostNeedles) return std::nullopt;
  Needles all;
  for (const Needle& head : first) {
    for (const Needle& tail : second) {
      if (head.size() + tail.size() > kLongestNeedle) return std::nullopt;
      Needle& joined = all.emplace_back(head);
      joined.insert(joined.end(), tail.begin(), tail.end());
    }
  }
  return all;
}

// The needles that `select` gives for all the branches together, unless they are too many.
template <class Select>
std::optional<Needles> united(const std::vector<Outline>& branches, Select select) {
  Needles all;
  for (const Outline& branch : branches) {
    for (const Needle& needle : select(branch)) {
      if (std::ranges::find(all, needle) == all.end()) all.push_back(needle);
    }
    if (all.size() > kMostNeedles) return std::nullopt;
  }
  return all;
}

}  // namespace

Outline Outline::of(Needle needle) {
  return {{needle}, {std::move(needle)}, {}, true, true};
}

Outline Outline::assertion() {
  Outline outline;
  outline.is_whole = true;
  return outline;
}

Outline Outline::either(const std::vector<Outline>& branches) {
  if (branches.size() == 1) return branches[0];
  const auto starts = united(branches, [](const Outline& each) { return each.starts; });
  const auto ends = united(branches, [](const Outline& each) { return each.ends; });
  const auto inner = united(branches, [](const Outline& each) {
    const std::vector<Needles> sets = each.required();
    return sets.empty() ? Needles{Needle()} : sets.front();
  });
  Outline result;
  if (starts) result.starts = *starts;
  if (ends) result.ends = *ends;
  if (inner) add_set(result.inner, *inner);
  result.is_whole = starts && std::ranges::all_of(branches, &Outline::is_whole);
  result.is_exact = starts && std::ranges::all_of(branches, &Outline::is_exact);
  return result;
}

void Outline::append(const Outline& next) {
  const std::optional<Needles> joint = product(ends, next.starts);
  for (const Needles& set : next.inner) add_set(inner, set);
  // A joint says more than either of its sides, but may have more needles to search for.
  if (!joint || joint->size() > ends.size()) add_set(inner, ends);
  if (!joint || joint->size() > next.starts.size()) add_set(inner, next.starts);
  if (joint && !is_whole && !next.is_whole) add_set(inner, *joint);
  if (joint && is_whole) starts = *joint;
  ends = joint && next.is_whole ? *joint : next.ends;
  is_whole = is_whole && next.is_whole && joint;
  is_exact = is_exact && next.is_exact && joint;
}

Outline Outline::repeated(std::size_t least, std::size_t most) const {
  if (least == 0) return most == 1 ? either({*this, of({})}) : Outline();
  // Every match starts and ends with this many rounds.
  const std::size_t rounds = std::min(least, kLongestNeedle);
  Outline result = *this;
  for (std::size_t round = 1; round < rounds; ++round) result.append(*this);
  if (rounds != most) result.is_whole = result.is_exact = false;
  return result;
}

std::vector<Needles> Outline::required() const {
  std::vector<Needles> sets = inner;
  add_set(sets, starts);
  add_set(sets, ends);
  return sets;
}

}  // namespace linemill
