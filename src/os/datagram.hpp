#pragma once

#include <sys/un.h>

#include <string>
#include <string_view>

#include "os/file.hpp"

namespace linemill::os {

// Sends to a Unix datagram socket. The name is looked up each time, so the receiver may restart.
class DatagramSocket {
 public:
  // Throws unless something listens at `path` now.
  explicit DatagramSocket(const std::string& path);

  // Waits while the receiver's queue is full.
  void send(std::string_view datagram) const;

 private:
  File socket_;
  sockaddr_un address_{};
};

}  // namespace linemill::os
