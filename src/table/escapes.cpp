#include "table/escapes.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <optional>
#include <string>

#include "base/characters.hpp"

namespace linemill {
namespace {

// Each letter that may follow a backslash, and at the same index what it stands for.
constexpr std::string_view kLetters = "\"\\nrtbf/";
constexpr std::string_view kMeanings = "\"\\\n\r\t\b\f/";

// The code unit of a \uXXXX at the start of the text.
std::optional<std::uint32_t> code_unit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  std::uint32_t unit = 0;
  const char* const end = text.data() + 6;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

// Takes one \uXXXX, or a pair of them, off the text.
std::uint32_t take_code_point(std::string_view& text) {
  const std::uint32_t first = *code_unit(text);
  text.remove_prefix(6);
  if (first < 0xd800 || first > 0xdfff) return first;
  const std::uint32_t second = code_unit(text).value_or(0);
  if (first > 0xdbff || second < 0xdc00 || second > 0xdfff) return 0xfffd;
  text.remove_prefix(6);
  return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

}  // namespace

std::string_view json_escape(char byte) {
  static const auto escapes = [] {
    std::array<std::string, 128> table;
    for (int code = 0; code < 0x20; ++code) table[code] = fmt::format("\\u{:04x}", code);
    for (std::size_t i = 0; i < kLetters.size(); ++i) table[kMeanings[i]] = {'\\', kLetters[i]};
    return table;
  }();
  return escapes[byte];
}

std::size_t unescape_csv(std::string_view inner, char* out) {
  std::size_t size = 0;
  while (!inner.empty()) {
    const std::size_t through_quote =
        std::min(find_special<false>(inner, '"', '"') + 1, inner.size());
    size += inner.copy(out + size, through_quote);
    inner.remove_prefix(std::min(through_quote + 1, inner.size()));
  }
  return size;
}

std::size_t unescape_json(std::string_view inner, char* const begin) {
  for (char* out = begin;;) {
    const std::size_t plain = find_special<false>(inner, '\\', '\\');
    out += inner.copy(out, plain);
    inner.remove_prefix(plain);
    if (inner.empty()) return out - begin;
    if (inner[1] == 'u') {
      out = put_code(take_code_point(inner), out);
    } else {
      *out++ = kMeanings[kLetters.find(inner[1])];
      inner.remove_prefix(2);
    }
  }
}

std::size_t json_escape_size(std::string_view text) {
  if (text.size() > 1 && std::ranges::find(kLetters, text[1]) != kLetters.end()) return 2;
  return code_unit(text) ? 6 : 0;
}

}  // namespace linemill
