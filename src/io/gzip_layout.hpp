#pragma once

#include <cstddef>
#include <string_view>

// The parts of RFC 1952 that reading and writing share.
namespace linemill::gzip {

inline constexpr std::string_view kMagic = "\x1f\x8b";
inline constexpr std::size_t kFixedHeaderSize = 10;
inline constexpr std::size_t kTrailerSize = 8;

// A header whose only option is an extra field that holds the size of the whole member. `start` is
// followed by that size less `bias`, in `width` bytes, least significant first.
struct SizedHeader {
  std::string_view start;
  std::size_t width;
  std::size_t bias;

  std::size_t size() const { return start.size() + width; }
};

inline constexpr SizedHeader kUnsized{{"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10}, 0, 0};
inline constexpr SizedHeader kOurs{{"\x1f\x8b\x08\x04\0\0\0\0\0\x03\x08\0LM\x04\0", 16}, 4, 0};
inline constexpr SizedHeader kBgzip{{"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0", 16}, 2, 1};

}  // namespace linemill::gzip
