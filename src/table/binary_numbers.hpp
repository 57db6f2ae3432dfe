#pragma once

#include <cstdint>
#include <linemill/records/schema.hpp>

namespace linemill {

// Calls `use` with a zero of the kind's C++ type. False, with no call, if the kind is no number.
template <class Use>
bool with_number_type(records::Kind kind, Use use) {
  using enum records::Kind;
  const auto as = [&](auto zero) {
    use(zero);
    return true;
  };
  switch (kind) {
    case int8:
      return as(std::int8_t{});
    case int16:
      return as(std::int16_t{});
    case int32:
      return as(std::int32_t{});
    case int64:
      return as(std::int64_t{});
    case uint8:
      return as(std::uint8_t{});
    case uint16:
      return as(std::uint16_t{});
    case uint32:
      return as(std::uint32_t{});
    case uint64:
      return as(std::uint64_t{});
    case float32:
      return as(float{});
    case float64:
      return as(double{});
    default:
      return false;
  }
}

}  // namespace linemill
