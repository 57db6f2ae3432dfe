#include "os/call.hpp"

#include <system_error>

#include "base/error.hpp"

namespace linemill::os {

void throw_errno(std::string_view subject, std::string_view action) {
  const int code = errno;
  throw Error(
      fmt::format("{}: cannot {}: {}", subject, action, std::generic_category().message(code)),
      code == EPIPE ? Error::Kind::closed_pipe : Error::Kind::failed);
}

}  // namespace linemill::os
