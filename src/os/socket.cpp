#include "os/socket.hpp"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "os/call.hpp"

namespace linemill::os {
namespace {

constexpr int kFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

template <class T>
T as(const Address& address) {
  T specific;
  std::memcpy(&specific, &address.storage, sizeof specific);
  return specific;
}

const sockaddr* raw(const Address& address) {
  return reinterpret_cast<const sockaddr*>(&address.storage);
}

sockaddr* raw(Address& address) {
  return reinterpret_cast<sockaddr*>(&address.storage);
}

// For options that a connection works without.
void try_set(std::string_view call, const File& socket, int level, int option, int value) {
  attempt(call,
          [&] { return setsockopt(socket.descriptor(), level, option, &value, sizeof value); });
}

// A socket that is accepted inherits its listener's options.
File make_tcp_socket(const Address& address, std::string name) {
  const int descriptor = require(
      "open", name, [&] { return socket(address.storage.ss_family, SOCK_STREAM | kFlags, 0); });
  File made(descriptor, std::move(name));
  try_set("disable Nagle", made, IPPROTO_TCP, TCP_NODELAY, 1);
  // A connection carries one block at a time. BBR would spread each over a whole round trip.
  constexpr std::string_view kUnpaced = "reno";
  attempt("configure", [&] {
    return setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
  });
  return made;
}

using Vectors = std::array<iovec, 8>;

Vectors vectors_of(std::span<const std::string_view> pieces) {
  Vectors vectors{};
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    vectors.at(i) = {const_cast<char*>(pieces[i].data()), pieces[i].size()};
  }
  return vectors;
}

template <class Call>
std::size_t try_moving(const File& to, Call call) {
  const auto moved = attempt("write", call);
  if (moved >= 0) return moved;
  if (errno != EAGAIN) throw_errno(to.name(), "write");
  return 0;
}

}  // namespace

std::string Address::text() const {
  std::array<char, NI_MAXHOST> host{};
  getnameinfo(raw(*this), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port())
                                       : fmt::format("{}:{}", host.data(), port());
}

std::uint16_t Address::port() const {
  return ntohs(storage.ss_family == AF_INET6 ? as<sockaddr_in6>(*this).sin6_port
                                             : as<sockaddr_in>(*this).sin_port);
}

std::vector<Address> resolve(const std::string& host, std::uint16_t port,
                             std::string_view subject) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = AI_NUMERICSERV;
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &first)) {
    fail("{}: cannot find the host: {}", subject, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Address> addresses;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    Address& address = addresses.emplace_back();
    address.size = each->ai_addrlen;
    std::memcpy(&address.storage, each->ai_addr, address.size);
  }
  return addresses;
}

File listen(const Address& address) {
  File listener = make_tcp_socket(address, address.text());
  const int descriptor = listener.descriptor();
  try_set("configure", listener, SOL_SOCKET, SO_REUSEADDR, 1);
  require("listen", listener.name(), [&] { return bind(descriptor, raw(address), address.size); });
  require("listen", listener.name(), [&] { return ::listen(descriptor, SOMAXCONN); });
  return listener;
}

File listen_on_loopback() {
  return listen(resolve("127.0.0.1", 0, "loopback").front());
}

Address address_of(const File& socket) {
  Address address;
  require("inspect", socket.name(),
          [&] { return getsockname(socket.descriptor(), raw(address), &address.size); });
  return address;
}

File try_accept(const File& listener) {
  Address peer;
  const int descriptor = attempt(
      "accept", [&] { return accept4(listener.descriptor(), raw(peer), &peer.size, kFlags); });
  if (descriptor >= 0) return {descriptor, peer.text()};
  if (errno != EAGAIN && errno != ECONNABORTED) throw_errno(listener.name(), "accept");
  return {};
}

File begin_connect(const Address& address, std::string name) {
  File socket = make_tcp_socket(address, std::move(name));
  const int result =
      attempt("connect", [&] { return connect(socket.descriptor(), raw(address), address.size); });
  if (result != 0 && errno != EINPROGRESS) throw_errno(socket.name(), "connect");
  return socket;
}

void finish_connect(const File& socket) {
  int code = 0;
  socklen_t size = sizeof code;
  require("connect", socket.name(),
          [&] { return getsockopt(socket.descriptor(), SOL_SOCKET, SO_ERROR, &code, &size); });
  errno = code;
  if (code != 0) throw_errno(socket.name(), "connect");
}

void probe_when_idle(const File& socket) {
  try_set("configure", socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  try_set("configure", socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  try_set("configure", socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  try_set("configure", socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 60'000);
}

// SO_RCVBUF is capped at a small size on most systems, and would stop the buffer from growing.
void widen_window(const File& socket, int bytes) {
  try_set("configure", socket, SOL_SOCKET, SO_RCVLOWAT, bytes);
  try_set("configure", socket, SOL_SOCKET, SO_RCVLOWAT, 1);
}

void shut_down(const File& socket) noexcept {
  shutdown(socket.descriptor(), SHUT_RDWR);
}

Ends make_pipe(const std::string& name) {
  std::array<int, 2> pair{};
  require("create", name, [&] { return pipe2(pair.data(), O_NONBLOCK | O_CLOEXEC); });
  Ends ends{{pair[0], name}, {pair[1], name}};
  ends.writing.try_widen_pipe();
  return ends;
}

Ends make_socket_pair(const std::string& name) {
  std::array<int, 2> pair{};
  require("create", name,
          [&] { return socketpair(AF_UNIX, SOCK_STREAM | kFlags, 0, pair.data()); });
  return {{pair[0], name}, {pair[1], name}};
}

Ends make_tcp_pair(const std::string& name) {
  constexpr auto kPatience = std::chrono::seconds(10);
  const File listener = listen_on_loopback();
  File writing = begin_connect(address_of(listener), name);
  const std::string ours = address_of(writing).text();
  while (wait_until_ready(listener, Direction::in, kPatience)) {
    // Anyone on this machine can connect, but nobody else from that address.
    const File accepted = try_accept(listener);
    if (!accepted.is_open() || accepted.name() != ours) continue;
    return {File::duplicate(accepted.descriptor(), name), std::move(writing)};
  }
  fail("{}: cannot connect over loopback", name);
}

bool wait_until_ready(const File& file, Direction direction, std::chrono::milliseconds timeout) {
  pollfd entry{file.descriptor(), direction == Direction::in ? short{POLLIN} : short{POLLOUT}, 0};
  return require("poll", file.name(),
                 [&] { return poll(&entry, 1, static_cast<int>(timeout.count())); }) > 0;
}

std::optional<std::size_t> try_read(const File& file, std::span<char> into) {
  const auto got =
      attempt("read", [&] { return read(file.descriptor(), into.data(), into.size()); });
  if (got >= 0) return got;
  if (errno != EAGAIN) throw_errno(file.name(), "read");
  return std::nullopt;
}

std::size_t try_write(const File& file, bool is_socket, std::span<const std::string_view> pieces) {
  Vectors vectors = vectors_of(pieces);
  msghdr message{};
  message.msg_iov = vectors.data();
  message.msg_iovlen = pieces.size();
  return try_moving(file, [&] {
    return is_socket ? sendmsg(file.descriptor(), &message, MSG_NOSIGNAL)
                     : writev(file.descriptor(), vectors.data(), static_cast<int>(pieces.size()));
  });
}

std::size_t try_lend(const File& pipe, std::span<const std::string_view> pieces) {
  const Vectors vectors = vectors_of(pieces);
  return try_moving(pipe, [&] {
    return vmsplice(pipe.descriptor(), vectors.data(), pieces.size(), SPLICE_F_NONBLOCK);
  });
}

}  // namespace linemill::os
