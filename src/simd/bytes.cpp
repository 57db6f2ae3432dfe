#include "simd/bytes.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/bytes.cpp"
#include <hwy/foreach_target.h>

#include "simd/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace linemill::simd::HWY_NAMESPACE {
namespace {

// `table` has 16 aligned bytes.
template <class Vector>
HWY_INLINE Vector look_up(const std::uint8_t* table, Vector nibbles) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(ByteTag(), table[hn::GetLane(nibbles)]);
#else
  return hn::TableLookupBytes(hn::LoadDup128(ByteTag(), table), nibbles);
#endif
}

template <bool kSimple>
HWY_INLINE auto holds(const Probe& probe, const char* at) {
  const ByteTag tag;
  const auto bytes = load_bytes(at + probe.offset);
  if constexpr (kSimple) {
    return hn::Eq(hn::Or(bytes, hn::Set(tag, probe.ignored)), hn::Set(tag, probe.value));
  } else {
    alignas(16) static constexpr std::uint8_t kBitOf[16] = {1, 2, 4, 8, 16, 32, 64, 128,
                                                            1, 2, 4, 8, 16, 32, 64, 128};
    const auto low = hn::And(bytes, splat(0x0f));
    const auto row = hn::IfThenElse(hn::TestBit(bytes, splat('\x80')), look_up(probe.rows[1], low),
                                    look_up(probe.rows[0], low));
    return hn::TestBit(row, look_up(kBitOf, hn::ShiftRight<4>(bytes)));
  }
}

template <bool kSimple, std::size_t kCount>
HWY_INLINE auto all_hold(const std::array<Probe, kCount>& probes, const char* at) {
  auto all = holds<kSimple>(probes[0], at);
  HWY_UNROLL(8)
  for (std::size_t i = 1; i < kCount; ++i) all = hn::And(all, holds<kSimple>(probes[i], at));
  return all;
}

template <bool kSimple, std::size_t kCount>
HWY_INLINE auto all_hold(const std::array<GroupProbe, kCount>& probes, const char* at) {
  auto groups = splat('\xff');
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kCount; ++i) {
    const auto bytes = load_bytes(at + probes[i].offset);
    groups = hn::And(groups, look_up(probes[i].groups[0], hn::And(bytes, splat(0x0f))));
    groups = hn::And(groups, look_up(probes[i].groups[1], hn::ShiftRight<4>(bytes)));
  }
  return hn::Ne(groups, hn::Zero(ByteTag()));
}

template <bool kSimple, class Probes>
HWY_INLINE std::uint64_t bits_probed(const Probes& probes, const char* from) {
  const ByteTag tag;
  std::uint64_t bits = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < kStride; at += hn::Lanes(tag)) {
    std::uint64_t part = 0;
    hn::StoreMaskBits(tag, all_hold<kSimple>(probes, from + at),
                      reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

template <bool kSimple, std::size_t kCount, class Kind>
HWY_NOINLINE bool mark_with(std::string_view text, std::span<const Kind> given,
                            std::uint64_t* bitmap, Marking how) {
  // A copy that the stores cannot alias stays in registers.
  std::array<Kind, kCount> probes;
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < kCount; ++i) probes[i] = given[std::min(i, given.size() - 1)];
  const std::size_t last = text.size() / kStride;
  const std::uint64_t rest =
      bits_probed<kSimple>(probes, text.data() + last * kStride) & low_bits(text.size() % kStride);
  bitmap[last] = how == Marking::add ? bitmap[last] | rest : rest;
  std::uint64_t any = rest;
  for (std::size_t word = 0; word < last; ++word) {
    const std::uint64_t bits = bits_probed<kSimple>(probes, text.data() + word * kStride);
    bitmap[word] = how == Marking::add ? bitmap[word] | bits : bits;
    any |= bits;
  }
  return any != 0;
}

template <bool kSimple, class Kind>
bool mark_as(std::string_view text, std::span<const Kind> probes, std::uint64_t* bitmap,
             Marking how) {
  if (probes.size() == 1) return mark_with<kSimple, 1>(text, probes, bitmap, how);
  if (probes.size() == 2) return mark_with<kSimple, 2>(text, probes, bitmap, how);
  if (probes.size() == 3) return mark_with<kSimple, 3>(text, probes, bitmap, how);
  if (probes.size() <= 5) return mark_with<kSimple, 5>(text, probes, bitmap, how);
  return mark_with<kSimple, Probe::kMostAtOnce>(text, probes, bitmap, how);
}

// For each mask of eight bits, the places of its clear bits, a byte each.
constexpr auto kClearPlaces = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (std::size_t mask = 0; mask < places.size(); ++mask) {
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) == 0) places[mask][count++] = bit;
    }
  }
  return places;
}();

HWY_INLINE char* copy_unmarked(const char* from, std::uint64_t marked, char* out) {
  HWY_UNROLL(8)
  for (std::size_t at = 0; at < kStride; at += 8) {
    const auto mask = static_cast<std::uint8_t>(marked >> at);
#if HWY_TARGET == HWY_SCALAR
    for (std::size_t i = 0; i < 8; ++i) out[i] = from[at + kClearPlaces[mask][i]];
#else
    const hn::FixedTag<std::uint8_t, 8> tag;
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from + at));
    hn::StoreU(hn::TableLookupBytes(bytes, hn::LoadU(tag, kClearPlaces[mask].data())), tag,
               reinterpret_cast<std::uint8_t*>(out));
#endif
    out += 8 - hwy::PopCount(mask);
  }
  return out;
}

}  // namespace

bool mark(std::string_view text, std::span<const Probe> probes, std::uint64_t* bitmap,
          Marking how) {
  bool simple = true;
  for (const Probe& probe : probes) simple &= probe.is_simple;
  return simple ? mark_as<true>(text, probes, bitmap, how)
                : mark_as<false>(text, probes, bitmap, how);
}

bool mark_groups(std::string_view text, std::span<const GroupProbe> probes, std::uint64_t* bitmap) {
  return mark_as<false>(text, probes, bitmap, Marking::anew);
}

std::size_t count_common(const std::uint64_t* first, const std::uint64_t* second,
                         std::size_t words) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < words; ++i) count += hwy::PopCount(first[i] & second[i]);
  return count;
}

// The map is 16 rows of 16 bytes, and only the rows in which something changes cost time.
void map_bytes(std::string_view text, const ByteMap& map, char* out) {
  const ByteTag tag;
  alignas(16) std::uint8_t rows[16][16];
  alignas(16) std::uint8_t row_numbers[16][16];
  std::size_t count = 0;
  for (std::size_t first = 0; first < map.size(); first += 16) {
    bool changes = false;
    for (std::size_t i = 0; i < 16; ++i) {
      rows[count][i] = map[first + i];
      row_numbers[count][i] = first;
      changes |= map[first + i] != first + i;
    }
    count += changes ? 1 : 0;
  }
  const std::size_t lanes = hn::Lanes(tag);
  const auto map_row = [&](auto bytes, std::size_t row, auto otherwise) HWY_ATTR {
    const auto in_row =
        hn::Eq(hn::And(bytes, splat('\xf0')), hn::LoadDup128(tag, row_numbers[row]));
    return hn::IfThenElse(in_row, look_up(rows[row], hn::And(bytes, splat(0x0f))), otherwise);
  };
  for (std::size_t at = 0; at < text.size(); at += 2 * lanes) {
    const auto first = load_bytes(text.data() + at);
    const auto second = load_bytes(text.data() + at + lanes);
    auto first_mapped = first;
    auto second_mapped = second;
    for (std::size_t row = 0; row < count; ++row) {
      first_mapped = map_row(first, row, first_mapped);
      second_mapped = map_row(second, row, second_mapped);
    }
    hn::StoreU(first_mapped, tag, reinterpret_cast<std::uint8_t*>(out + at));
    hn::StoreU(second_mapped, tag, reinterpret_cast<std::uint8_t*>(out + at + lanes));
  }
}

void remove_marked(std::string_view text, const std::uint64_t* bitmap,
                   std::span<const std::uint32_t> stops, char* const out,
                   std::uint32_t* new_stops) {
  // Two loops over a stretch, as one would have a branch that depends on the lines' lengths.
  constexpr std::size_t kStretch = 256;
  std::uint32_t kept_before[kStretch];
  const std::size_t words = bitmap_words(text.size());
  char* cursor = out;
  std::size_t line = 0;
  for (std::size_t first = 0; first < words; first += kStretch) {
    const std::size_t end = std::min(first + kStretch, words);
    for (std::size_t word = first; word < end; ++word) {
      kept_before[word - first] = static_cast<std::uint32_t>(cursor - out);
      cursor = copy_unmarked(text.data() + word * kStride, bitmap[word], cursor);
    }
    for (; line < stops.size() && stops[line] / kStride < end; ++line) {
      const std::size_t word = stops[line] / kStride;
      new_stops[line] = kept_before[word - first] +
                        hwy::PopCount(~bitmap[word] & low_bits(stops[line] % kStride));
    }
  }
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linemill::simd {

HWY_EXPORT(mark);
HWY_EXPORT(mark_groups);
HWY_EXPORT(count_common);
HWY_EXPORT(map_bytes);
HWY_EXPORT(remove_marked);

Probe::Probe(const ByteSet& set, std::size_t at) : offset(at) {
  std::uint8_t common = 0xff;
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    if (!set[byte]) continue;
    rows[byte >> 7][byte & 0x0f] |= 1 << (byte >> 4 & 7);
    common &= byte;
    value |= byte;
  }
  ignored = value ^ common;
  is_simple = set.count() == std::size_t{1} << std::popcount(ignored);
}

bool mark(std::string_view text, std::span<const Probe> probes, std::uint64_t* bitmap,
          Marking how) {
  return HWY_DYNAMIC_DISPATCH(mark)(text, probes, bitmap, how);
}

void GroupProbe::allow(std::size_t group, const ByteSet& set) {
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    if (!set[byte]) continue;
    groups[0][byte & 0x0f] |= 1 << group;
    groups[1][byte >> 4] |= 1 << group;
  }
}

bool mark(std::string_view text, std::span<const GroupProbe> probes, std::uint64_t* bitmap) {
  return HWY_DYNAMIC_DISPATCH(mark_groups)(text, probes, bitmap);
}

std::size_t count_common(const std::uint64_t* first, const std::uint64_t* second,
                         std::size_t words) {
  return HWY_DYNAMIC_DISPATCH(count_common)(first, second, words);
}

void map_bytes(std::string_view text, const ByteMap& map, char* out) {
  HWY_DYNAMIC_DISPATCH(map_bytes)(text, map, out);
}

void remove_marked(std::string_view text, const std::uint64_t* bitmap,
                   std::span<const std::uint32_t> stops, char* out, std::uint32_t* new_stops) {
  HWY_DYNAMIC_DISPATCH(remove_marked)(text, bitmap, stops, out, new_stops);
}

}  // namespace linemill::simd
#endif
