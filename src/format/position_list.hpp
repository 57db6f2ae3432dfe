#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "simd/slice.hpp"

namespace linemill {

// A LIST, such as "1-20,r5-r1" or "2of3": positions that depend on the length of what they index.
class PositionList {
 public:
  struct Position {
    enum class Kind : std::uint8_t { from_start, from_end, part };
    Kind kind = Kind::from_start;
    std::uint64_t number = 1;
    std::uint64_t parts = 0;
  };

  // Both ends are included. One position alone is a range from itself to itself.
  struct Range {
    Position first;
    Position last;

    // Zero-based and within the length; empty if the range selects nothing there.
    simd::Piece resolve(std::uint64_t length) const;
  };

  // One item of a list, or nothing if `text` does not have that shape. Throws a usage Error if it
  // has the shape but can never select anything, like "0" or "5-3".
  static std::optional<Range> parse_range(std::string_view text);

  // Throws a usage Error.
  explicit PositionList(std::string_view text);

  const std::vector<Range>& ranges() const { return ranges_; }

  // The runs of positions that are listed or, with `invert`, that are not: ascending and apart.
  void resolve(std::uint64_t length, bool invert, std::vector<simd::Piece>& pieces) const;

 private:
  std::vector<Range> ranges_;
};

}  // namespace linemill
