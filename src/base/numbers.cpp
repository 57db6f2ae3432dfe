#include "base/numbers.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>

namespace linemill {
namespace {

constexpr std::string_view kUnits = "KMGT";

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto unit = kUnits.find(static_cast<char>(std::toupper(text.back() & 0xff)));
  if (unit == std::string_view::npos) return parse_count(text);

  double value = 0;
  const char* end = &text.back();
  const auto [stop, error] = std::from_chars(text.data(), end, value, std::chars_format::fixed);
  value = std::ldexp(value, 10 * static_cast<int>(unit + 1));
  if (error != std::errc{} || stop != end || !(value >= 0 && value < 0x1p63)) return std::nullopt;
  return static_cast<std::uint64_t>(value);
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  double value = static_cast<double>(bytes) / kKiB;
  std::size_t unit = 0;
  for (; value >= kKiB && unit + 1 < kUnits.size(); ++unit) value /= kKiB;
  return fmt::format("{:.1f} {}iB", value, kUnits[unit]);
}

}  // namespace linemill
