#pragma once

#include <string_view>

#include "table/cell.hpp"
#include "table/escapes.hpp"

// The values of JSON that hold no others. Each function gets padded text from `at` to `end`, and
// returns the end of the token that it starts with, or null if it starts with no valid one.
namespace linemill::json {

inline bool is_space(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r');
}

[[gnu::always_inline]] inline const char* past_digits(const char* const first, const char* end) {
  for (const char* at = first;; at += sizeof(Bytes16)) {
    const std::size_t count = std::min<std::size_t>(first_set(load16(at) - '0' > 9), end - at);
    if (count < sizeof(Bytes16)) return at + count == first ? nullptr : at + count;
  }
}

// A number, true, false or null.
[[gnu::always_inline]] inline const char* past_word(const char* at, const char* end) {
  const auto take = [&](char a, char b) {
    const bool is_there = at != end && (*at == a || *at == b);
    if (is_there) ++at;
    return is_there;
  };
  if (*at > '9') {
    const std::string_view text(at, end);
    if (text.starts_with("true") || text.starts_with("null")) return at + 4;
    return text.starts_with("false") ? at + 5 : nullptr;
  }
  take('-', '-');
  const char* const first = at;
  at = past_digits(at, end);
  if (at == nullptr || (at - first > 1 && *first == '0')) return nullptr;
  if (take('.', '.')) at = past_digits(at, end);
  if (at == nullptr || !take('e', 'E')) return at;
  take('+', '-');
  return past_digits(at, end);
}

// The text starts with a quote. Whether it is UTF-8 is not checked.
[[gnu::always_inline]] inline const char* past_string(const char* at, const char* end,
                                                      bool& has_escapes) {
  for (++at;; has_escapes = true) {
    at += find_special({at, end}, '"', '\\');
    if (at == end) return nullptr;
    if (*at == '"') return at + 1;
    const std::size_t size = *at == '\\' ? json_escape_size({at, end}) : 0;
    if (size == 0) return nullptr;
    at += size;
  }
}

// A string or a word.
[[gnu::always_inline]] inline const char* past_scalar(const char* at, const char* end) {
  bool has_escapes = false;
  return at != end && *at == '"' ? past_string(at, end, has_escapes) : past_word(at, end);
}

// Any valid value.
inline Cell cell_of(std::string_view value) {
  return Cell::of(value, value[0] == '"'   ? Cell::json_string
                         : value[0] == 'n' ? Cell::json_null
                                           : Cell::json_literal);
}

}  // namespace linemill::json
