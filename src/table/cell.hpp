#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.hpp"

namespace linemill {

// One field of one record as it is written, in padded memory.
struct Cell {
  enum Kind : std::uint8_t {
    text,          // its own value
    csv_quoted,    // with its quotes
    json_string,   // with its quotes, and known to be valid
    json_literal,  // a number, true, false, an object or an array, which is its own value
    json_null,
    lacking,  // past the end of a short row, by `detail` fields; counts as empty text
    missing,  // not in a record that has named fields; counts as null
  };

  static Cell of(std::string_view written, Kind kind = text) {
    return {written.data(), static_cast<std::uint32_t>(written.size()), kind, 0};
  }
  static Cell absent(Kind kind, std::uint32_t detail = 0) { return {kNothing, 0, kind, detail}; }

  std::string_view written() const { return {data, size}; }
  bool is_null() const { return kind == json_null || kind == missing; }

  // What the cell means, as text; null is empty. The result is padded, and lasts as long as the
  // cell and until `scratch` is used again.
  std::string_view value(Buffer<char>& scratch) const {
    return kind == text ? written() : decode(scratch);
  }

  const char* data;
  std::uint32_t size;
  std::uint32_t kind : 8;
  std::uint32_t detail : 24;

 private:
  static constexpr char kNothing[kPadding] = {};
  std::string_view decode(Buffer<char>& scratch) const;
};

using Row = std::span<const Cell>;

}  // namespace linemill
