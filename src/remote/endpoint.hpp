#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace linemill::remote {

// [HOST:]PORT, with an IPv6 address in brackets. No host means loopback.
struct Endpoint {
  // Throws a usage Error.
  explicit Endpoint(std::string_view text);

  std::string text() const;

  std::string host = "127.0.0.1";
  std::uint16_t port = 0;
};

}  // namespace linemill::remote
