#pragma once

#include <cstdint>

namespace linemill {

// The seed whose numbers are those of this one, less the first `n`.
constexpr std::uint64_t seed_after(std::uint64_t seed, std::uint64_t n) {
  return seed + n * 0x9e3779b97f4a7c15;
}

// The nth number that SplitMix64 gives from this seed. Users repeat a sample by its seed, so the
// numbers must stay the same in every release.
constexpr std::uint64_t nth_random(std::uint64_t seed, std::uint64_t n) {
  std::uint64_t mixed = seed_after(seed, n + 1);
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

}  // namespace linemill
