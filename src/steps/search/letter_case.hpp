#pragma once

#include <string_view>
#include <vector>

#include "simd/bytes.hpp"

namespace linemill {

// The characters that equal this one when case is ignored, itself included, in ascending order.
// They are PCRE2's, so that every way of searching agrees with it.
std::vector<char32_t> case_variants(char32_t code);

// Maps text so that it holds a folded entry of a list exactly where it held that entry in any case.
class CaseFolder {
 public:
  CaseFolder(std::string_view list, bool bytes);

  // The text is padded. The result is in `out`, and is never longer.
  std::string_view fold(std::string_view text, char* out) const;

 private:
  simd::ByteMap ascii_{};
  std::vector<char32_t> folded_;  // by code, or 0 if it stays; empty for bytes
};

}  // namespace linemill
