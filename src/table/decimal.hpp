#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace linemill {

// A decimal number such as -12.50 or 1e9, compared exactly whatever its length. It refers to the
// text that it was parsed from.
class Decimal {
 public:
  static std::optional<Decimal> parse(std::string_view text, bool comma_is_point = false);

  std::strong_ordering operator<=>(const Decimal& other) const;

 private:
  int sign_ = 0;
  // The value is 0.DIGITS times ten to this power, where the first digit is not 0.
  std::int64_t exponent_ = 0;
  std::uint64_t leading_ = 0;  // the first 19 digits, filled up with zeros
  std::string_view rest_;      // the other digits, perhaps with the point among them
};

}  // namespace linemill
