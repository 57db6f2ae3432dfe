#include "remote/endpoint.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill::remote {

Endpoint::Endpoint(std::string_view text) {
  const auto colon = text.rfind(':');
  const auto number = parse_count(text.substr(colon + 1));
  std::string_view name = colon == std::string_view::npos ? host : text.substr(0, colon);
  const bool bracketed = name.starts_with('[') && name.ends_with(']');
  if (bracketed) name = name.substr(1, name.size() - 2);
  if (!number || *number > UINT16_MAX || name.empty() ||
      (!bracketed && name.find(':') != std::string_view::npos)) {
    fail_usage("'{}' is not an address like 7000, node1:7000 or [::1]:7000", text);
  }
  host = std::string(name);
  port = *number;
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace linemill::remote
