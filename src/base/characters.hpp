#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// UTF-8 in which each invalid byte is a character of its own, a "stray". Its code is a surrogate,
// which valid text never holds, so no information is lost.
namespace linemill {

constexpr char32_t stray_code(unsigned char byte) {
  return 0xdc00 + byte;
}

constexpr bool is_surrogate(char32_t code) {
  return code >= 0xd800 && code <= 0xdfff;
}

constexpr bool is_continuation(char byte) {
  return (byte & 0xc0) == 0x80;
}

constexpr bool is_digit(char byte) {
  return byte >= '0' && byte <= '9';
}

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Without the spaces, tabs and CRs at its ends.
constexpr std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\t' || byte == '\r'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// For messages: the whole characters within the first `size` bytes, and "..." if there is more.
inline std::string abridged(std::string_view text, std::size_t size) {
  if (text.size() <= size) return std::string(text);
  while (size > 0 && is_continuation(text[size])) --size;
  return std::string(text.substr(0, size)) + "...";
}

struct Character {
  char32_t code;
  std::size_t size;
};

// The text is not empty.
inline Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const Character stray{stray_code(lead), 1};
  const std::size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return stray;
  char32_t code = lead & (0x7f >> size);
  for (std::size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return stray;
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  return overlong || is_surrogate(code) || code > 0x10ffff ? stray : Character{code, size};
}

// Writes up to four bytes and returns their end. A surrogate is encoded like any other code.
inline char* put_code(char32_t code, char* out) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  *out++ = static_cast<char>((trailing == 0 ? 0 : 0xff80 >> trailing) | code >> 6 * trailing);
  for (int i = trailing - 1; i >= 0; --i) *out++ = static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
  return out;
}

// The reverse of first_character(): a stray becomes its byte again.
inline char* put_character(char32_t code, char* out) {
  if (!is_surrogate(code)) return put_code(code, out);
  *out = static_cast<char>(code);
  return out + 1;
}

inline std::string character_text(char32_t code) {
  char bytes[4];
  return {bytes, put_character(code, bytes)};
}

// All characters from `first` up to but not including `stop`.
inline std::string characters_between(char32_t first, char32_t stop) {
  std::string text(4 * std::size_t{stop - first}, '\0');
  char* end = text.data();
  for (char32_t code = first; code < stop; ++code) {
    if (!is_surrogate(code)) end = put_code(code, end);
  }
  text.resize(end - text.data());
  return text;
}

}  // namespace linemill
