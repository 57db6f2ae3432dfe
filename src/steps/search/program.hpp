#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// PCRE2, for the files of this folder.
namespace linemill::pcre {

template <auto kFree>
struct Free {
  void operator()(auto* pointer) const { kFree(pointer); }
};

using Code = std::unique_ptr<pcre2_code, Free<pcre2_code_free>>;
using MatchData = std::unique_ptr<pcre2_match_data, Free<pcre2_match_data_free>>;

inline constexpr std::uint32_t kUnicode = PCRE2_UTF | PCRE2_UCP;

// Throws std::bad_alloc for null.
template <class T>
T* allocated(T* pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

inline PCRE2_SPTR units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

std::string error_text(int code);

// Compiles for subjects that are one record's content, so that no byte in them is an ending. Throws
// a usage Error that gives the position.
Code compile(std::string_view pattern, std::uint32_t options);

// Every match in valid text, of a pattern that is simple and never matches nothing.
std::vector<std::string_view> find_all(std::string_view pattern, std::uint32_t options,
                                       std::string_view text);
std::vector<std::string_view> find_all(const Code& code, const MatchData& data,
                                       std::string_view text);

}  // namespace linemill::pcre
