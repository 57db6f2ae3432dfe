#include "steps/search/program.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/error.hpp"

namespace linemill::pcre {
namespace {

// Strays take the form that the Matcher gives them in a subject.
std::string with_strays_encoded(std::string_view pattern) {
  std::string encoded;
  while (!pattern.empty()) {
    const Character next = first_character(pattern);
    char bytes[4];
    encoded.append(bytes, put_code(next.code, bytes));
    pattern.remove_prefix(next.size);
  }
  return encoded;
}

}  // namespace

std::string error_text(int code) {
  PCRE2_UCHAR text[256] = {};
  pcre2_get_error_message(code, text, sizeof text);
  return reinterpret_cast<const char*>(text);
}

Code compile(std::string_view pattern, std::uint32_t options) {
  const bool utf = (options & PCRE2_UTF) != 0;
  const std::string source = utf ? with_strays_encoded(pattern) : std::string(pattern);
  options |= PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C |
             (utf ? PCRE2_NO_UTF_CHECK : PCRE2_NEVER_UTF);
  int error = 0;
  PCRE2_SIZE offset = 0;
  Code code(pcre2_compile(units(source), source.size(), options, &error, &offset, nullptr));
  if (code) return code;
  const std::string_view before = std::string_view(source).substr(0, offset);
  const std::size_t position =
      before.size() - (utf ? std::ranges::count_if(before, is_continuation) : 0);
  if (offset >= source.size()) {
    fail_usage("{}, at the end of the pattern (position {})", error_text(error), position);
  }
  // Since 10.47, the offset is behind the character at fault.
  constexpr bool kIsBehind = PCRE2_MAJOR * 100 + PCRE2_MINOR >= 1047;
  fail_usage("{}, at position {} of the pattern", error_text(error),
             kIsBehind ? std::max<std::size_t>(position, 1) : position + 1);
}

std::vector<std::string_view> find_all(std::string_view pattern, std::uint32_t options,
                                       std::string_view text) {
  return find_all(compile(pattern, options),
                  MatchData(allocated(pcre2_match_data_create(1, nullptr))), text);
}

std::vector<std::string_view> find_all(const Code& code, const MatchData& data,
                                       std::string_view text) {
  const PCRE2_SIZE* const bounds = pcre2_get_ovector_pointer(data.get());
  std::vector<std::string_view> found;
  for (std::size_t from = 0;; from = bounds[1]) {
    const int result = pcre2_match(code.get(), units(text), text.size(), from, PCRE2_NO_UTF_CHECK,
                                   data.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) return found;
    if (result < 0) fail("{}", error_text(result));
    found.push_back(text.substr(bounds[0], bounds[1] - bounds[0]));
  }
}

}  // namespace linemill::pcre
