#pragma once

#include <array>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "os/file.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace linemill::remote {

// Takes as long whatever the two have in common.
bool same_secret(std::string_view a, std::string_view b);

// TLS 1.3 in which each side proves that it has the key, and nothing else is accepted. Thread-safe.
class TlsContext {
 public:
  enum class Side { client, server };

  TlsContext(Side side, std::string_view key);
  TlsContext(const TlsContext&) = delete;

 private:
  friend class TlsSession;

  Side side_;
  std::array<unsigned char, 32> key_{};
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

// One connection's encryption. It never waits: it reads what has arrived on the socket, and leaves
// what has to be sent in `outgoing`, so that many records go in one system call.
class TlsSession {
 public:
  enum class Handshake { waiting, done, refused, closed };

  // Both must outlive the session.
  TlsSession(const TlsContext& context, const os::File& socket);
  TlsSession(const TlsSession&) = delete;

  Handshake shake_hands();
  // As os::try_read().
  std::optional<std::size_t> try_read(std::span<char> into);
  void write(std::string_view bytes);

  std::string outgoing;

 private:
  struct Callbacks;
  friend class TlsContext;

  bool wants_input(int result);

  const os::File& socket_;
  std::exception_ptr socket_error_;  // which cannot be thrown through OpenSSL
  bool closed_ = false;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace linemill::remote
