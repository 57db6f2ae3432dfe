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

HWY_INLINE std::size_t nth_bit(std::uint64_t bits, std::size_t n) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return lowest_bit(_pdep_u64(std::uint64_t{1} << n, bits));
#else
  std::size_t position = 0;
  for (std::size_t half = 32; half > 0; half /= 2) {
    const std::size_t below = hwy::PopCount(bits >> position & low_bits(half));
    position += n >= below ? half : 0;
    n -= n >= below ? below : 0;
  }
  return position;
#endif
}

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

template <std::size_t kCopyWidth, class Units>
HWY_INLINE char* copy_piece(const char* text, const Units& units, std::size_t line_start,
                            Piece piece, char* out) {
  const std::size_t from = units.byte_of(line_start + piece.offset);
  const std::size_t size = units.byte_of(line_start + piece.offset + piece.size) - from;
  copy_over<kCopyWidth>(out, text + from, size);
  return out + size;
}

template <class Units>
HWY_NOINLINE char* copy_long_line(const char* text, Units units, SlicePlan& plan,
                                  std::size_t line_start, std::size_t length, char* out) {
  for (const Piece piece : plan.pieces_of(length)) {
    out = copy_piece<kStride>(text, units, line_start, piece, out);
  }
  return out;
}

// No branch depends on a line's length, as long as its pieces fit in kCopyWidth: what is copied
// past a piece's end is overwritten by the next. kPieces is the plan's width, or 0 for any.
template <std::size_t kCopyWidth, std::size_t kPieces, class Units>
HWY_NOINLINE void slice_lines(detail::Lines lines, SlicePlan& plan, Units units, char* const begin,
                              std::uint32_t* stops) {
  const Piece* const table = plan.table;
  const std::size_t lengths = plan.lengths;
  const std::size_t width = kPieces != 0 ? kPieces : plan.width;
  char* out = begin;
  for (std::size_t i = 0; i < lines.count; ++i) {
    const std::size_t ending_size = lines.ending_sizes[i];
    const std::size_t content_stop = lines.stops[i] - ending_size;
    const std::size_t start = units.character_at(lines.starts[i]);
    const std::size_t length = units.character_at(content_stop) - start;
    if (HWY_LIKELY(length < lengths)) {
      for (std::size_t piece = 0; piece < width; ++piece) {
        out = copy_piece<kCopyWidth>(lines.text, units, start, table[length * width + piece], out);
      }
    } else {
      out = copy_long_line(lines.text, units, plan, start, length, out);
    }
    std::memcpy(out, lines.text + content_stop, 2);
    out += ending_size;
    stops[i] = static_cast<std::uint32_t>(out - begin);
  }
}

template <std::size_t kCopyWidth, class Units>
void slice_at_width(const detail::Lines& lines, SlicePlan& plan, Units units, char* out,
                    std::uint32_t* stops) {
  if (plan.width == 1) return slice_lines<kCopyWidth, 1>(lines, plan, units, out, stops);
  if (plan.width == 2) return slice_lines<kCopyWidth, 2>(lines, plan, units, out, stops);
  slice_lines<kCopyWidth, 0>(lines, plan, units, out, stops);
}

// The longest piece of a line that is well above this block's average.
std::size_t longest_likely_piece(const detail::Lines& lines, const SlicePlan& plan) {
  const std::size_t length = std::min(2 * lines.text_size / lines.count, plan.lengths - 1);
  std::size_t longest = 0;
  for (const Piece piece : std::span(plan.table + length * plan.width, plan.width)) {
    longest = std::max<std::size_t>(longest, piece.size);
  }
  return longest;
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
    // The end of the text counts as one more character, so that a piece can stop there.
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
  const std::size_t longest = longest_likely_piece(lines, plan);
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
