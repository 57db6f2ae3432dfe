#pragma once

#include <vector>

#include "simd/bytes.hpp"

// What every match of a pattern must hold, worked out from the pattern's parts.
namespace linemill {

// A run of bytes, each from its set: a literal, in any case, or something like "50[0-9]".
using Needle = std::vector<simd::ByteSet>;
// Any one of these.
using Needles = std::vector<Needle>;

inline constexpr std::size_t kLongestNeedle = simd::Probe::kOffsetLimit;
inline constexpr std::size_t kMostNeedles = 64;

// What is known about the matches of one part of a pattern. The default is that nothing is.
struct Outline {
  static Outline of(Needle needle);
  // Matches no text, and not everywhere, like "^" or a lookahead.
  static Outline assertion();
  static Outline either(const std::vector<Outline>& branches);

  // This part followed by the next.
  void append(const Outline& next);
  Outline repeated(std::size_t least, std::size_t most) const;

  // The most telling sets, best first, of each of which every match holds a needle.
  std::vector<Needles> required() const;

  Needles starts = {Needle()};
  Needles ends = {Needle()};
  std::vector<Needles> inner;
  bool is_whole = false;  // every match is one of `starts`, which equals `ends`
  bool is_exact = false;  // and each of those is a match, wherever it stands
};

}  // namespace linemill
