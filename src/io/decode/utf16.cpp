#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "io/decode/decoder.hpp"

namespace linemill {
namespace {

// iconv does the same at a fraction of the speed, and Windows tools write whole logs in UTF-16.
template <std::endian kOrder>
class Utf16Decoder final : public Decoder {
 public:
  void decode(std::string_view& in, std::span<char>& out) override {
    // A unit becomes at most three bytes, and a pair four.
    const char* from = in.data();
    const char* const end = from + 2 * std::min(in.size() / 2, out.size() / 3);
    char* to = out.data();
    for (bool going = true; going && from != end;) {
      while (end - from >= 2 * kRun && copy_if_ascii(from, to)) {
        from += 2 * kRun;
        to += kRun;
      }
      if (end - from >= 2 * kRun && convert_unless_paired(from, to)) {
        from += 2 * kRun;
        continue;
      }
      const char* const run_end = from + std::min(2 * kRun, end - from);
      while (going && from < run_end) going = convert_character(from, end, to);
    }
    if (from == in.data() && in.size() >= 4) throw Damage{"text", "is not valid UTF-16"};
    in.remove_prefix(from - in.data());
    out = out.subspan(to - out.data());
  }

  void finish(std::string_view rest, std::span<char>& /*out*/) override {
    if (!rest.empty()) throw Damage{"UTF-16 text", "ends in part of a character"};
  }

 private:
  static constexpr std::ptrdiff_t kRun = 16;

  static std::uint16_t unit_at(const char* at) {
    std::uint16_t unit = 0;
    std::memcpy(&unit, at, sizeof unit);
    return kOrder == std::endian::native ? unit : __builtin_bswap16(unit);
  }

  // Loops of a fixed length without branches, which compilers turn into vector code.
  static bool copy_if_ascii(const char* from, char* to) {
    std::uint16_t any = 0;
    std::array<char, kRun> narrow;
#pragma GCC unroll 1
    for (std::ptrdiff_t i = 0; i < kRun; ++i) {
      any |= unit_at(from + 2 * i);
      narrow[i] = static_cast<char>(unit_at(from + 2 * i));
    }
    std::memcpy(to, narrow.data(), kRun);
    return any < 0x80;
  }

  // The same for a run without surrogates. It writes a byte past its text, into the padding.
  static bool convert_unless_paired(const char* from, char*& to) {
    std::uint32_t any = 0;
    std::array<std::uint32_t, kRun> bytes;
    std::array<std::uint32_t, kRun> sizes;
#pragma GCC unroll 1
    for (std::ptrdiff_t i = 0; i < kRun; ++i) {
      const std::uint32_t code = unit_at(from + 2 * i);
      const std::uint32_t two = 0x80c0 | code >> 6 | (code & 0x3f) << 8;
      const std::uint32_t three = 0x8080e0 | code >> 12 | (code & 0xfc0) << 2 | (code & 0x3f) << 16;
      const std::uint32_t is_wide = code >= 0x80 ? ~0U : 0;
      const std::uint32_t is_wider = code >= 0x800 ? ~0U : 0;
      any |= (code & 0xf800) == 0xd800 ? 1 : 0;
      bytes[i] = code ^ ((code ^ two) & is_wide) ^ ((two ^ three) & is_wider);
      sizes[i] = 1 - is_wide - is_wider;
    }
    if (any != 0 || std::endian::native != std::endian::little) return false;
    char* out = to;
    for (std::ptrdiff_t i = 0; i < kRun; out += sizes[i++]) std::memcpy(out, &bytes[i], 4);
    to = out;
    return true;
  }

  // False at a surrogate whose partner is not there.
  static bool convert_character(const char*& from, const char* end, char*& to) {
    std::uint32_t code = unit_at(from);
    const auto put = [&](std::uint32_t byte) { *to++ = static_cast<char>(byte); };
    const auto put_six_bits = [&](int shift) { put(0x80 | (code >> shift & 0x3f)); };
    if (code < 0x80) {
      put(code);
    } else if (code < 0x800) {
      put(0xc0 | code >> 6);
      put_six_bits(0);
    } else if ((code & 0xf800) != 0xd800) {
      put(0xe0 | code >> 12);
      for (const int shift : {6, 0}) put_six_bits(shift);
    } else {
      if (code >= 0xdc00 || end - from < 4 || (unit_at(from + 2) & 0xfc00) != 0xdc00) return false;
      from += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(from) & 0x3ff));
      put(0xf0 | code >> 18);
      for (const int shift : {12, 6, 0}) put_six_bits(shift);
    }
    from += 2;
    return true;
  }
};

}  // namespace

std::unique_ptr<Decoder> make_utf16_decoder(bool big_endian) {
  if (big_endian) return std::make_unique<Utf16Decoder<std::endian::big>>();
  return std::make_unique<Utf16Decoder<std::endian::little>>();
}

}  // namespace linemill
