#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Text into and out of the cells of CSV, TSV and JSON. All text given here is padded. `Out` has
// append(std::string_view) and push_back(char).
namespace linemill {

// The offset of the first `a`, `b` or, with kControls, control byte; the text's size if there is
// none. Cells are short, so this takes eight bytes at a time inline rather than call a kernel.
template <bool kControls = true>
std::size_t find_special(std::string_view text, char a, char b) {
  constexpr std::uint64_t kOnes = 0x0101'0101'0101'0101;
  const auto below = [](std::uint64_t word, std::uint8_t limit) {
    return (word - kOnes * limit) & ~word;
  };
  for (std::size_t at = 0; at < text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, 8);
    std::uint64_t found = below(word ^ kOnes * static_cast<std::uint8_t>(a), 1) |
                          below(word ^ kOnes * static_cast<std::uint8_t>(b), 1);
    if (kControls) found |= below(word, 0x20);
    found &= kOnes << 7;
    if (found != 0) return std::min(at + std::countr_zero(found) / 8, text.size());
  }
  return text.size();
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
bool has_valid_json_escapes(std::string_view inner);

}  // namespace linemill
