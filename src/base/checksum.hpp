#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linemill {

// CRC-32C. `before` is the checksum of the bytes that precede these.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

// 32 hexadecimal digits that stand for the bytes. They are stored, so they never change.
std::string digest(std::string_view bytes);

}  // namespace linemill
