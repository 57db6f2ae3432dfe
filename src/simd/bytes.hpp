#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// Kernels that test, map and remove single bytes. A bitmap has a bit for each byte of a text, from
// the lowest bit of its first word on.
namespace linemill::simd {

using ByteSet = std::bitset<256>;
using ByteMap = std::array<std::uint8_t, 256>;

// Includes the bit just past the text, which the kernels clear.
constexpr std::size_t bitmap_words(std::size_t text_size) {
  return text_size / 64 + 1;
}

// Asks whether the byte `offset` places after a position is in a set.
struct Probe {
  static constexpr std::size_t kMostAtOnce = 8;
  static constexpr std::size_t kOffsetLimit = 64;

  Probe() = default;
  Probe(const ByteSet& set, std::size_t at);

  // For each low nibble, a bit for each high nibble: first from 0 to 7, then from 8 to 15.
  alignas(16) std::uint8_t rows[2][16] = {};
  std::uint32_t offset = 0;
  // A simple set, like a letter in either case, is the bytes for which (byte | ignored) == value.
  bool is_simple = false;
  std::uint8_t ignored = 0;
  std::uint8_t value = 0;
};

// The same for eight groups of needles at once, and more roughly: it lets through every byte whose
// halves each occur in a byte that the group allows.
struct GroupProbe {
  static constexpr std::size_t kGroups = 8;

  void allow(std::size_t group, const ByteSet& set);

  // For the low and then the high nibble, and each of its values, a bit for each group.
  alignas(16) std::uint8_t groups[2][16] = {};
  std::uint32_t offset = 0;
};

enum class Marking : std::uint8_t { anew, add };

// Marks the positions at which all the probes hold, and says whether there are any. Near the end of
// the text, a probe's offset takes it into the padding, where it may or may not hold.
bool mark(std::string_view text, std::span<const Probe> probes, std::uint64_t* bitmap, Marking how);

// Marks anew the positions at which all the probes hold for one and the same group.
bool mark(std::string_view text, std::span<const GroupProbe> probes, std::uint64_t* bitmap);

// The first marked position from `from` on, or `end` if there is none before that.
inline std::size_t next_mark(const std::uint64_t* bitmap, std::size_t from, std::size_t end) {
  if (from >= end) return end;
  std::size_t word = from / 64;
  std::uint64_t bits = bitmap[word] & ~std::uint64_t{0} << from % 64;
  while (bits == 0) {
    while ((word + 5) * 64 < end &&
           (bitmap[word + 1] | bitmap[word + 2] | bitmap[word + 3] | bitmap[word + 4]) == 0) {
      word += 4;
    }
    if (++word * 64 >= end) return end;
    bits = bitmap[word];
  }
  const std::size_t found = word * 64 + __builtin_ctzll(bits);
  return found < end ? found : end;
}

// How many positions both bitmaps mark.
std::size_t count_common(const std::uint64_t* first, const std::uint64_t* second,
                         std::size_t words);

// `out` may be the text itself.
void map_bytes(std::string_view text, const ByteMap& map, char* out);

// Copies the bytes that are not marked, and moves each of the ascending `stops` to match.
void remove_marked(std::string_view text, const std::uint64_t* bitmap,
                   std::span<const std::uint32_t> stops, char* out, std::uint32_t* new_stops);

}  // namespace linemill::simd
