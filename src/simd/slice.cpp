#include "simd/slice.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/slice.cpp"
#include <hwy/foreach_target.h>

#include "simd/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace linemill::simd::HWY_NAMESPACE {
namespace {

struct Bytes {
  HWY_INLINE std::size_t character_at(std::size_t byte) const { return byte; }
  HWY_INLINE std::size_t byte_of(std::size_t character) const { return character; }
};

struct Characters {
  HWY_INLINE std::size_t character_at(std::size_t byte) const {
    const std::size_t word = byte / kStride;
    return index.characters_before[word] +
           hwy::PopCount(index.first_bytes[word] & low_bits(byte % kStride));
  }

  HWY_INLINE std::size_t byte_of(std::size_t character) const {
    std::size_t word = index.word_of[character / CharacterIndex::kSampleEvery];
    word += index.characters_before[word + 1] <= character ? 1 : 0;
    return word * kStride +
           nth_bit(index.first_bytes[word], character - index.characters_before[word]);
  }

  CharacterIndex index;
};

// Copies the text between gaps. What follows one line's last gap, its ending, and what precedes the
// next line's first gap are adjacent, so a line costs one copy for each gap.
template <std::size_t kCopyWidth, class Units>
struct GapSkipper {
  HWY_INLINE void skip(std::size_t line_start, Piece gap) {
    copy_up_to(units.byte_of(line_start + gap.offset));
    from = units.byte_of(line_start + gap.offset + gap.size);
  }

  // No branch depends on the size while it is within kCopyWidth; the next copy overwrites the rest.
  HWY_INLINE void copy_up_to(std::size_t end) {
    copy_over<kCopyWidth>(out + written, text + from, end - from);
    written += end - from;
  }

  Units units;
  const char* text;
  char* out;
  std::size_t from = 0;
  std::size_t written = 0;
};

// kGaps is the plan's width, or 0 for any.
template <std::size_t kCopyWidth, std::size_t kGaps, class Units>
HWY_NOINLINE void slice_lines(const detail::Lines& lines, SlicePlan& plan, Units units, char* out,
                              std::uint32_t* const new_stops) {
  const Piece* const table = plan.table;
  const std::size_t lengths = plan.lengths;
  const std::size_t width = kGaps != 0 ? kGaps : plan.width;
  const std::uint32_t* const stops = lines.stops;
  const std::uint8_t* const ending_sizes = lines.ending_sizes;
  const std::size_t count = lines.count;
  GapSkipper<kCopyWidth, Units> skipper{units, lines.text, out};
  std::size_t start = 0;
  // The inner loop makes no call, so that all of its state stays in registers.
  for (std::size_t i = 0; i < count; ++i) {
    for (; i < count; ++i) {
      const std::size_t stop = stops[i];
      const std::size_t next_start = units.character_at(stop);
      const std::size_t length = next_start - start - ending_sizes[i];
      if (HWY_UNLIKELY(length >= lengths)) break;
      for (std::size_t gap = 0; gap < width; ++gap)
        skipper.skip(start, table[length * width + gap]);
      new_stops[i] = static_cast<std::uint32_t>(skipper.written + stop - skipper.from);
      start = next_start;
    }
    if (i == count) break;
    const std::size_t next_start = units.character_at(stops[i]);
    for (const Piece gap : plan.gaps_of(next_start - start - ending_sizes[i])) {
      skipper.skip(start, gap);
    }
    new_stops[i] = static_cast<std::uint32_t>(skipper.written + stops[i] - skipper.from);
    start = next_start;
  }
  skipper.copy_up_to(lines.text_size);
}

template <std::size_t kCopyWidth, class Units>
void slice_at_width(const detail::Lines& lines, SlicePlan& plan, Units units, char* out,
                    std::uint32_t* stops) {
  if (plan.width == 1) return slice_lines<kCopyWidth, 1>(lines, plan, units, out, stops);
  if (plan.width == 2) return slice_lines<kCopyWidth, 2>(lines, plan, units, out, stops);
  slice_lines<kCopyWidth, 0>(lines, plan, units, out, stops);
}

// What is left of a line that is well above this block's average.
std::size_t longest_likely_copy(const detail::Lines& lines, const SlicePlan& plan) {
  const std::size_t length = std::min(2 * lines.text_size / lines.count, plan.lengths - 1);
  std::size_t kept = length + lines.ending_sizes[0];
  for (const Piece gap : std::span(plan.table + length * plan.width, plan.width)) kept -= gap.size;
  return kept;
}

}  // namespace

void index_characters(std::string_view text, const CharacterIndex& index) {
  constexpr std::size_t kEvery = CharacterIndex::kSampleEvery;
  const CharacterIndex out = index;
  const std::size_t last_word = text.size() / kStride;
  std::uint32_t characters = 0;
  for (std::size_t word = 0; word <= last_word; ++word) {
    std::uint64_t bits = ~bits_where(text.data() + word * kStride, [](auto bytes) HWY_ATTR {
      return hn::Eq(hn::And(bytes, splat('\xc0')), splat('\x80'));
    });
    // The end of the text counts as one more character, so that a gap can stop there.
    if (word == last_word) bits |= ~low_bits(text.size() % kStride);
    out.first_bytes[word] = bits;
    out.characters_before[word] = characters;
    std::fill_n(out.word_of + (characters + kEvery - 1) / kEvery, kStride / kEvery,
                static_cast<std::uint32_t>(word));
    characters += static_cast<std::uint32_t>(hwy::PopCount(bits));
  }
  out.characters_before[last_word + 1] = characters;
}

void slice(const detail::Lines& lines, SlicePlan& plan, const CharacterIndex* index, char* out,
           std::uint32_t* stops) {
  if (lines.count == 0) return;
  if (index != nullptr) return slice_at_width<64>(lines, plan, Characters{*index}, out, stops);
  const std::size_t longest = longest_likely_copy(lines, plan);
  if (longest <= 16) return slice_at_width<16>(lines, plan, Bytes{}, out, stops);
  if (longest <= 32) return slice_at_width<32>(lines, plan, Bytes{}, out, stops);
  slice_at_width<64>(lines, plan, Bytes{}, out, stops);
}

void join(const detail::Lines& lines, char* out, std::uint32_t* stops) {
  const detail::Lines from = lines;
  std::uint32_t size = 0;
  for (std::size_t i = 0; i < from.count; ++i) {
    const std::string_view line = from.whole(i);
    copy_over<kStride>(out + size, line.data(), line.size());
    stops[i] = size += static_cast<std::uint32_t>(line.size());
  }
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linemill::simd {

HWY_EXPORT(index_characters);
HWY_EXPORT(slice);
HWY_EXPORT(join);

void index_characters(std::string_view text, const CharacterIndex& index) {
  HWY_DYNAMIC_DISPATCH(index_characters)(text, index);
}

void slice(const detail::Lines& lines, SlicePlan& plan, const CharacterIndex* index, char* out,
           std::uint32_t* stops) {
  HWY_DYNAMIC_DISPATCH(slice)(lines, plan, index, out, stops);
}

void join(const detail::Lines& lines, char* out, std::uint32_t* stops) {
  HWY_DYNAMIC_DISPATCH(join)(lines, out, stops);
}

}  // namespace linemill::simd
#endif
