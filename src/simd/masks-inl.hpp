// What the kernels share. Highway includes this file once for each CPU level.
#if defined(LINEMILL_SIMD_MASKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LINEMILL_SIMD_MASKS_INL
#undef LINEMILL_SIMD_MASKS_INL
#else
#define LINEMILL_SIMD_MASKS_INL
#endif

#include <hwy/highway.h>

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

template <int kCount>
HWY_INLINE void take_positions(std::uint64_t& bits, std::uint32_t base, std::uint32_t* out) {
  HWY_UNROLL(8)
  for (int i = 0; i < kCount; ++i, bits &= bits - 1) {
    std::uint32_t position = base + lowest_bit(bits);
    // Keeps the compiler from gathering the positions in a vector, which is slower than the stores.
    asm("" : "+r"(position));
    out[i] = position;
  }
}

// Appends base + i for each set bit i, and returns the new end. Positions are written in groups,
// to keep the branches predictable, so up to 8 entries past that end are overwritten.
HWY_INLINE std::uint32_t* append_positions(std::uint64_t bits, std::uint32_t base,
                                           std::uint32_t* out) {
  std::uint32_t* const end = out + hwy::PopCount(bits);
  take_positions<4>(bits, base, out);
  if (bits != 0) {
    take_positions<4>(bits, base, out + 4);
    for (out += 8; bits != 0; out += 8) take_positions<8>(bits, base, out);
  }
  return end;
}

// Copies whole multiples of kWidth bytes, and at least one.
template <std::size_t kWidth>
HWY_INLINE void copy_over(char* to, const char* from, std::size_t size) {
  const hn::CappedTag<std::uint8_t, kWidth> tag;
  std::size_t done = 0;
  do {
    HWY_UNROLL(4)
    for (std::size_t lane = 0; lane < kWidth; lane += hn::Lanes(tag)) {
      hn::StoreU(hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(from + done + lane)), tag,
                 reinterpret_cast<std::uint8_t*>(to + done + lane));
    }
    done += kWidth;
  } while (HWY_UNLIKELY(done < size));
}

}  // namespace linemill::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
