#pragma once

#include <cstdint>
#include <string_view>

namespace linemill {

// CRC-32C. `before` is the checksum of the bytes that precede these.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

}  // namespace linemill
