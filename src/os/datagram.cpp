#include "os/datagram.hpp"

#include <sys/socket.h>

#include "base/error.hpp"
#include "os/call.hpp"

namespace linemill::os {

DatagramSocket::DatagramSocket(const std::string& path)
    : socket_(require("open", path, [] { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0); }),
              path) {
  if (path.size() >= sizeof address_.sun_path) fail_usage("{}: too long for a socket's name", path);
  address_.sun_family = AF_UNIX;
  path.copy(address_.sun_path, path.size());
  require("connect", path, [&] {
    return connect(socket_.descriptor(), reinterpret_cast<sockaddr*>(&address_), sizeof address_);
  });
}

void DatagramSocket::send(std::string_view datagram) const {
  require("write", socket_.name(), [&] {
    return sendto(socket_.descriptor(), datagram.data(), datagram.size(), MSG_NOSIGNAL,
                  reinterpret_cast<const sockaddr*>(&address_), sizeof address_);
  });
}

}  // namespace linemill::os
