#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Text into and out of the cells of CSV, TSV and JSON. All text given here is padded. `Out` has
// append(std::string_view) and push_back(char).
namespace linemill {

// Cells are short, so they are searched inline, with the 16-byte vectors that every CPU has, rather
// than by a call to a kernel.
using Bytes16 = std::uint8_t __attribute__((vector_size(16)));

inline Bytes16 load16(const char* from) {
  Bytes16 bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return bytes;
}

// The first lane of a comparison's result that is true, or 16.
template <class Comparison>
std::size_t first_set(Comparison lanes) {
#ifdef __SSE2__
  using Chars16 = char __attribute__((vector_size(16)));
  return __builtin_ctz(__builtin_ia32_pmovmskb128(std::bit_cast<Chars16>(lanes)) | 1U << 16);
#else
  const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(lanes);
  return (std::countr_zero(halves[0]) + (halves[0] == 0 ? std::countr_zero(halves[1]) : 0)) / 8;
#endif
}

// The offset of the first `a`, `b` or, with kControls, control byte; the text's size if there is
// none.
template <bool kControls = true>
[[gnu::always_inline]] inline std::size_t find_special(std::string_view text, char a, char b) {
  for (std::size_t at = 0;; at += sizeof(Bytes16)) {
    const Bytes16 bytes = load16(text.data() + at);
    auto special =
        (bytes == static_cast<std::uint8_t>(a)) | (bytes == static_cast<std::uint8_t>(b));
    if (kControls) special |= bytes < 0x20;
    const std::size_t found = std::min(first_set(special), text.size() - at);
    if (found < sizeof(Bytes16)) return at + found;
  }
}

// Appends `text`, leaving each byte that find_special() stops at to `escape(byte)`.
template <bool kControls, class Out, class Escape>
void append_escaped(std::string_view text, char a, char b, Out& out, Escape escape) {
  for (;;) {
    const std::size_t plain = find_special<kControls>(text, a, b);
    out.append(text.substr(0, plain));
    if (plain == text.size()) return;
    escape(text[plain]);
    text.remove_prefix(plain + 1);
  }
}

inline bool needs_csv_quotes(std::string_view text, char separator, char eol) {
  for (std::size_t at = 0; (at += find_special(text.substr(at), '"', separator)) < text.size();
       ++at) {
    const char byte = text[at];
    if (byte == '"' || byte == separator || byte == '\n' || byte == '\r' || byte == eol)
      return true;
  }
  return false;
}

template <class Out>
void append_csv(std::string_view text, char separator, char eol, Out& out) {
  if (!needs_csv_quotes(text, separator, eol)) {
    out.append(text);
    return;
  }
  out.push_back('"');
  append_escaped<false>(text, '"', '"', out, [&](char) { out.append("\"\""); });
  out.push_back('"');
}

template <class Out>
void append_tsv(std::string_view text, char eol, Out& out) {
  append_escaped<true>(text, '\t', '\t', out, [&](char byte) {
    const char letter = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : '0';
    const bool escaped = letter != '0' || byte == eol;
    if (escaped) out.push_back('\\');
    out.push_back(escaped ? letter : byte);
  });
}

// How JSON writes a quote, a backslash or a control byte.
std::string_view json_escape(char byte);

template <class Out>
void append_json(std::string_view text, Out& out) {
  out.push_back('"');
  append_escaped<true>(text, '"', '\\', out, [&](char byte) { out.append(json_escape(byte)); });
  out.push_back('"');
}

// These take what stands between the quotes, and return the size written, which is no greater.
std::size_t unescape_csv(std::string_view inner, char* out);
// Half a surrogate pair becomes U+FFFD. The escapes must be valid.
std::size_t unescape_json(std::string_view inner, char* begin);

// Of the escape that the text starts with, or 0 if it is not valid.
std::size_t json_escape_size(std::string_view text);

}  // namespace linemill
