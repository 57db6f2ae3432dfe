#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Kernels that look at text. All text given to a kernel is followed by kPadding readable bytes, and
// all arrays by as many writable ones.
namespace linemill::simd {

struct Scan {
  std::size_t count = 0;
  bool ascii = true;
  bool has_cr = false;
};

// Writes, for each `byte` in the text, `base` plus the offset just past it. `spacing` is a guess
// at their average distance, which only picks the fastest way.
Scan find_all(std::string_view text, char byte, std::size_t spacing, std::uint32_t base,
              std::uint32_t* stops);

std::size_t count(std::string_view text, char byte);

bool is_ascii(std::string_view text);

}  // namespace linemill::simd
