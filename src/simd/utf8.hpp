#pragma once

#include <string_view>

namespace linemill::simd {

// Unlike the kernels, needs no padding.
bool is_utf8(std::string_view text);

}  // namespace linemill::simd
