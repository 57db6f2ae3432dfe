#include "simd/scan.hpp"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/scan.cpp"
#include <hwy/foreach_target.h>

#include "simd/masks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace linemill::simd::HWY_NAMESPACE {

template <int kUsual>
Scan find_expecting(std::string_view text, char byte, std::uint32_t base, std::uint32_t* stops) {
  const ByteTag tag;
  auto any_byte = hn::Zero(tag);
  auto any_cr = hn::Zero(tag);
  std::uint32_t* out = stops;
  const char* at = text.data();
  std::uint32_t past = base + 1;
  for (const char* end = at + text.size() / kStride * kStride; at != end; at += kStride) {
    const std::uint64_t found = bits_where(at, [&](auto bytes) HWY_ATTR {
      any_byte = hn::Or(any_byte, bytes);
      any_cr = hn::Or(any_cr, hn::VecFromMask(tag, hn::Eq(bytes, splat('\r'))));
      return hn::Eq(bytes, splat(byte));
    });
    out = append_positions<kUsual>(found, past, out);
    past += kStride;
  }
  const std::uint64_t rest = low_bits(text.size() % kStride);
  out = append_positions(bits_equal(at, byte) & rest, past, out);
  const auto high = splat('\x80');
  return {static_cast<std::size_t>(out - stops),
          hn::AllFalse(tag, hn::TestBit(any_byte, high)) && (bits_not_ascii(at) & rest) == 0,
          !hn::AllFalse(tag, hn::TestBit(any_cr, high)) || (bits_equal(at, '\r') & rest) != 0};
}

Scan find_all(std::string_view text, char byte, std::size_t spacing, std::uint32_t base,
              std::uint32_t* stops) {
  if (spacing >= 2 * kStride) return find_expecting<1>(text, byte, base, stops);
  if (spacing >= kStride) return find_expecting<2>(text, byte, base, stops);
  if (spacing >= kStride / 2) return find_expecting<3>(text, byte, base, stops);
  if (spacing >= kStride / 4) return find_expecting<6>(text, byte, base, stops);
  return find_expecting<kStride>(text, byte, base, stops);
}

// Each lane keeps a tally, which is quicker than turning the comparisons into bits. A stretch is
// too short for one to overflow, even in a vector of one lane.
std::size_t count(std::string_view text, char byte) {
  constexpr std::size_t kStep = 2 * kStride;
  const ByteTag tag;
  const hn::Repartition<std::uint64_t, ByteTag> wide;
  const std::size_t stretch = 255 * hn::Lanes(tag) / kStep * kStep;
  auto sums = hn::Zero(wide);
  const char* at = text.data();
  for (const char* const end = at + text.size() / kStep * kStep; at != end;) {
    auto tally = hn::Zero(tag);
    for (const char* const stop = at + HWY_MIN(stretch, static_cast<std::size_t>(end - at));
         at != stop; at += kStep) {
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < kStep; i += hn::Lanes(tag)) {
        tally = hn::Sub(tally, hn::VecFromMask(tag, hn::Eq(load_bytes(at + i), splat(byte))));
      }
    }
    sums = hn::Add(sums, hn::SumsOf8(tally));
  }
  std::size_t total = hn::GetLane(hn::SumOfLanes(wide, sums));
  if (text.size() % kStep >= kStride)
    total += hwy::PopCount(bits_equal(std::exchange(at, at + kStride), byte));
  return total + hwy::PopCount(bits_equal(at, byte) & low_bits(text.size() % kStride));
}

bool is_ascii(std::string_view text) {
  const char* at = text.data();
  for (const char* end = at + text.size() / kStride * kStride; at != end; at += kStride) {
    if (bits_not_ascii(at) != 0) return false;
  }
  return (bits_not_ascii(at) & low_bits(text.size() % kStride)) == 0;
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace linemill::simd {

HWY_EXPORT(find_all);
HWY_EXPORT(count);
HWY_EXPORT(is_ascii);

Scan find_all(std::string_view text, char byte, std::size_t spacing, std::uint32_t base,
              std::uint32_t* stops) {
  return HWY_DYNAMIC_DISPATCH(find_all)(text, byte, spacing, base, stops);
}

std::size_t count(std::string_view text, char byte) {
  return HWY_DYNAMIC_DISPATCH(count)(text, byte);
}

bool is_ascii(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(is_ascii)(text);
}

}  // namespace linemill::simd
#endif
