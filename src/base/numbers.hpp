#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace linemill {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;

// Decimal digits and nothing else.
std::optional<std::uint64_t> parse_count(std::string_view text);

// A count of bytes, or a number followed by K, M, G or T as powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

// For people: "512 B", "1.5 MiB".
std::string format_size(std::uint64_t bytes);

}  // namespace linemill
