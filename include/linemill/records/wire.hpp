#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// The pieces that values are made of. Each function takes a position and returns the next one, so
// that it stays in a register. Writers assume room; readers check against `end`.
namespace linemill::records {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they are");

[[noreturn]] void throw_malformed(const char* why);
[[noreturn]] void throw_no_room(std::size_t needed, std::size_t room);

inline void require_bytes(const char* at, const char* end, std::size_t size) {
  if (size > static_cast<std::size_t>(end - at)) throw_malformed("a value is cut short");
}

// Unlike memcpy, takes the null pointer of an empty container.
inline void copy_bytes(void* to, const void* from, std::size_t size) {
  if (size != 0) std::memcpy(to, from, size);
}

inline std::size_t count_size(std::uint64_t count) {
  if (count < 0x80) [[likely]] {
    return 1;
  }
  return (std::bit_width(count) + 6) / 7;
}

inline char* write_count(char* at, std::uint64_t count) {
  if (count >= 0x80) [[unlikely]] {
    for (; count >= 0x80; count >>= 7) *at++ = static_cast<char>(count | 0x80);
  }
  *at = static_cast<char>(count);
  return at + 1;
}

struct Count {
  std::uint64_t value;
  const char* next;
};

Count read_long_count(const char* at, const char* end);
Count read_checked_count(const char* at, const char* end, std::size_t each);

// A count of things that take at least `each` bytes, refused unless that many bytes follow.
[[gnu::always_inline]] inline Count read_count(const char* at, const char* end, std::size_t each) {
  if (at != end) [[likely]] {
    const std::size_t value = static_cast<unsigned char>(*at);
    if (value < 0x80 && value * each < static_cast<std::size_t>(end - at)) [[likely]] {
      return {value, at + 1};
    }
  }
  return read_checked_count(at, end, each);
}

[[gnu::always_inline]] inline const char* read_flag(const char* at, const char* end, bool& flag) {
  require_bytes(at, end, 1);
  if (static_cast<unsigned char>(*at) > 1) throw_malformed("a flag is neither 0 nor 1");
  flag = *at != 0;
  return at + 1;
}

[[gnu::always_inline]] inline char* write_text(char* at, std::string_view text) {
  at = write_count(at, text.size());
  copy_bytes(at, text.data(), text.size());
  return at + text.size();
}

[[gnu::always_inline]] inline const char* read_text(const char* at, const char* end,
                                                    std::string_view& text) {
  const Count size = read_count(at, end, 1);
  text = {size.next, size.value};
  return size.next + size.value;
}

}  // namespace linemill::records
