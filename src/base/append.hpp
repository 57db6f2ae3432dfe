#pragma once

#include <cstddef>
#include <string_view>

#include "base/buffer.hpp"

namespace linemill {

// Adds `text` to the `size` bytes that the buffer holds. The buffer may move, so `text` must lie
// elsewhere.
inline void append_to(Buffer<char>& buffer, std::size_t& size, std::string_view text) {
  char* const end = buffer.reserve(size + text.size(), size) + size;
  size += text.copy(end, text.size());
}

}  // namespace linemill
