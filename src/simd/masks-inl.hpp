// What the kernels share. Highway includes this file once for each CPU level.
#if defined(LINEMILL_SIMD_MASKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LINEMILL_SIMD_MASKS_INL
#undef LINEMILL_SIMD_MASKS_INL
#else
#define LINEMILL_SIMD_MASKS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace linemill::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Kernels look at 64 bytes at a time, whatever the vector width, and get one bit for each.
inline constexpr std::size_t kStride = 64;
using ByteTag = hn::CappedTag<std::uint8_t, kStride>;

HWY_INLINE auto load_bytes(const char* from) {
  return hn::LoadU(ByteTag(), reinterpret_cast<const std::uint8_t*>(from));
}

HWY_INLINE auto splat(char byte) {
  return hn::Set(ByteTag(), static_cast<std::uint8_t>(byte));
}

// Bit i says whether `test`, which maps a vector of bytes to a mask, holds for byte i.
template <class Test>
HWY_INLINE std::uint64_t bits_where(const char* from, Test test) {
  const ByteTag tag;
  std::uint64_t bits = 0;
  HWY_UNROLL(4)
  for (std::size_t at = 0; at < kStride; at += hn::Lanes(tag)) {
    std::uint64_t part = 0;
    hn::StoreMaskBits(tag, test(load_bytes(from + at)), reinterpret_cast<std::uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

HWY_INLINE std::uint64_t bits_equal(const char* from, char byte) {
  return bits_where(from, [&](auto bytes) HWY_ATTR { return hn::Eq(bytes, splat(byte)); });
}

HWY_INLINE std::uint64_t bits_not_ascii(const char* from) {
  return bits_where(from, [](auto bytes) HWY_ATTR { return hn::TestBit(bytes, splat('\x80')); });
}

// The lowest `count` bits, for `count` below 64: those of the last stride that are not padding.
HWY_INLINE std::uint64_t low_bits(std::size_t count) {
  return (std::uint64_t{1} << count) - 1;
}

// Defined for 0 too, so that positions can be written without first checking that there are any.
HWY_INLINE std::uint32_t lowest_bit(std::uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return static_cast<std::uint32_t>(_tzcnt_u64(bits));
#else
  return static_cast<std::uint32_t>(__builtin_ctzll(bits | std::uint64_t{1} << 63));
#endif
}

// The position of the set bit that has `n` below it.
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

template <int kCount>
HWY_INLINE void take_positions(std::uint64_t& bits, std::uint32_t base, std::uint32_t* out) {
  HWY_UNROLL(8)
  for (int i = 0; i < kCount; ++i, bits &= bits - 1) {
    // Keeps the compiler from gathering the positions in a vector, which is slower than the stores.
    static_cast<volatile std::uint32_t*>(out)[i] = base + lowest_bit(bits);
  }
}

// For each value of a byte, the positions of its set bits.
inline constexpr auto kBitPositions = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    for (std::uint8_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

HWY_INLINE void look_up_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const hn::CappedTag<std::uint32_t, 8> wide;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  auto first = hn::Set(wide, base);
  HWY_UNROLL(8)
  for (int part = 0; part < 8; ++part, bits >>= 8) {
    const std::uint8_t* const row = kBitPositions[bits & 0xff].data();
    for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(wide)) {
      hn::StoreU(hn::Add(first, hn::PromoteTo(wide, hn::LoadU(narrow, row + lane))), wide,
                 out + lane);
    }
    out += hwy::PopCount(bits & 0xff);
    first = hn::Add(first, hn::Set(wide, 8));
  }
}

// Appends base + i for each set bit i, and returns the new end; up to 8 entries past it are
// overwritten. No branch depends on the bits as long as at most kUsual are set.
template <int kUsual = 4>
HWY_INLINE std::uint32_t* append_positions(std::uint64_t bits, std::uint32_t base,
                                           std::uint32_t* out) {
  const std::size_t count = hwy::PopCount(bits);
  if (kUsual <= 8 && HWY_LIKELY(count <= kUsual)) {
    take_positions<kUsual>(bits, base, out);
  } else {
    look_up_positions(bits, base, out);
  }
  return out + count;
}

template <std::size_t kWidth>
HWY_INLINE void copy_fixed(char* to, const char* from) {
  const hn::CappedTag<std::uint8_t, kWidth> tag;
  HWY_UNROLL(4)
  for (std::size_t lane = 0; lane < kWidth; lane += hn::Lanes(tag)) {
    hn::StoreU(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from + lane)), tag,
               reinterpret_cast<std::uint8_t*>(to + lane));
  }
}

// Copies whole multiples of kWidth bytes, and at least one.
template <std::size_t kWidth>
HWY_INLINE void copy_over(char* to, const char* from, std::size_t size) {
  copy_fixed<kWidth>(to, from);
  if (HWY_LIKELY(size <= kWidth)) return;
  for (std::size_t done = kWidth; done < size; done += kWidth) {
    copy_fixed<kWidth>(to + done, from + done);
  }
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
