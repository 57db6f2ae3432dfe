#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

// What Output and Log share to format numbers and strings without fmt's parser. Not for direct use.
namespace linemill::detail {

template <class T, class Decayed = std::decay_t<T>>
inline constexpr bool kIsText =
    std::is_same_v<Decayed, std::string> || std::is_same_v<Decayed, std::string_view> ||
    std::is_same_v<Decayed, const char*> || std::is_same_v<Decayed, char*>;

template <class T>
inline constexpr bool kIsPlain = kIsText<T> || std::is_arithmetic_v<std::decay_t<T>>;

// An array need not end in a NUL, and a pointer may be null.
template <class T>
std::string_view text_of(const T& value) {
  if constexpr (std::is_bounded_array_v<T>) {
    const std::string_view array(value, sizeof value);
    return array.substr(0, array.find('\0'));
  } else if constexpr (std::is_pointer_v<T>) {
    return value != nullptr ? value : "(null)";
  } else {
    return value;
  }
}

// The text of a fmt::format_string. fmt 10 added get(), and 12 deprecates the conversion.
template <class Format>
std::string_view text_of_format(const Format& format) {
  if constexpr (requires { format.get(); }) {
    return {format.get().data(), format.get().size()};
  } else {
    const fmt::string_view text = format;
    return {text.data(), text.size()};
  }
}

// Cuts `format` at its fields, if they are N - 1 bare "{}" and it has no other brace.
template <std::size_t N>
bool split_at_fields(std::string_view format, std::array<std::string_view, N>& literals) {
  const char* at = format.data();
  const char* const end = at + format.size();
  for (std::size_t i = 0;; ++i, at += 2) {
    const char* const start = at;
    while (at != end && *at != '{' && *at != '}') ++at;
    literals[i] = {start, at};
    if (i + 1 == N) return at == end;
    if (end - at < 2 || at[0] != '{' || at[1] != '}') return false;
  }
}

}  // namespace linemill::detail
