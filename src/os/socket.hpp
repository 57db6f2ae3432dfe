#pragma once

#include <sys/socket.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "os/file.hpp"

// Sockets and pipes between our own processes. Every descriptor made here is non-blocking.
namespace linemill::os {

struct Address {
  // "127.0.0.1:7000" or "[::1]:7000".
  std::string text() const;
  std::uint16_t port() const;

  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
};

// At least one address. `subject` is for the error.
std::vector<Address> resolve(const std::string& host, std::uint16_t port, std::string_view subject);

File listen(const Address& address);
// On a port that the system picks.
File listen_on_loopback();
Address address_of(const File& socket);

// Closed if nobody is waiting. Its name is the peer's address.
File try_accept(const File& listener);

// The socket becomes writable when the attempt is over, and finish_connect() throws if it failed.
File begin_connect(const Address& address, std::string name);
void finish_connect(const File& socket);

// Has the system end a connection whose peer has vanished, within about a minute.
void probe_when_idle(const File& socket);
// Lets the peer send about this much without waiting, which the system would allow only by degrees.
void widen_window(const File& socket, int bytes);
// Ends both directions, whoever else holds the descriptor. Thread-safe.
void shut_down(const File& socket) noexcept;

struct Ends {
  File reading;
  File writing;
};
Ends make_pipe(const std::string& name);
// Both of these carry data in either direction.
Ends make_socket_pair(const std::string& name);
Ends make_tcp_pair(const std::string& name);

enum class Direction { in, out };
// False if the time ran out first.
bool wait_until_ready(const File& file, Direction direction, std::chrono::milliseconds timeout);

// Empty if nothing has arrived, and 0 at the end.
std::optional<std::size_t> try_read(const File& file, std::span<char> into);

// How many bytes of at most 8 pieces there was room for. Only a pipe can raise SIGPIPE.
std::size_t try_write(const File& file, bool is_socket, std::span<const std::string_view> pieces);

// The same for a pipe, which then refers to the pieces' memory instead of holding a copy.
std::size_t try_lend(const File& pipe, std::span<const std::string_view> pieces);

}  // namespace linemill::os
