#include "remote/tls.hpp"

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/socket.hpp"

namespace linemill::remote {
namespace {

constexpr unsigned char kIdentity[] = {'l', 'i', 'n', 'e', 'm', 'i', 'l', 'l'};
constexpr const char* kCipher = "TLS_AES_128_GCM_SHA256";
constexpr unsigned char kCipherId[] = {0x13, 0x01};

const char* last_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return reason != nullptr ? reason : "no reason given";
}

void require(bool succeeded) {
  if (!succeeded) fail("cannot set up TLS: {}", last_reason());
}

}  // namespace

struct TlsSession::Callbacks {
  static TlsSession& owner(BIO* bio) { return *static_cast<TlsSession*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* into, std::size_t room, std::size_t* size) {
    TlsSession& session = owner(bio);
    BIO_clear_retry_flags(bio);
    *size = 0;
    try {
      const auto got = os::try_read(session.socket_, {into, room});
      if (!got) BIO_set_retry_read(bio);
      session.closed_ = got == 0;
      *size = got.value_or(0);
    } catch (...) {
      session.socket_error_ = std::current_exception();
    }
    return *size > 0 ? 1 : 0;
  }

  static int write(BIO* bio, const char* bytes, std::size_t size, std::size_t* written) {
    try {
      owner(bio).outgoing.append(bytes, *written = size);
      return 1;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  static const BIO_METHOD* method() {
    static const BIO_METHOD* const made = [] {
      BIO_METHOD* const method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "linemill");
      require(method != nullptr);
      BIO_meth_set_read_ex(method, read);
      BIO_meth_set_write_ex(method, write);
      BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) -> long {
        return command == BIO_CTRL_FLUSH ? 1 : 0;
      });
      return method;
    }();
    return made;
  }

  static int find_key(SSL* ssl, const unsigned char* /*identity*/, std::size_t /*size*/,
                      SSL_SESSION** found) {
    const auto& key = static_cast<TlsContext*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)))->key_;
    SSL_SESSION* const session = SSL_SESSION_new();
    if (session == nullptr || SSL_SESSION_set1_master_key(session, key.data(), key.size()) != 1 ||
        SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, kCipherId)) != 1 ||
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION) != 1) {
      SSL_SESSION_free(session);
      return 0;
    }
    *found = session;
    return 1;
  }

  static int offer_key(SSL* ssl, const EVP_MD* /*digest*/, const unsigned char** identity,
                       std::size_t* size, SSL_SESSION** offered) {
    return find_key(ssl, *identity = kIdentity, *size = sizeof kIdentity, offered);
  }
};

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

TlsContext::TlsContext(Side side, std::string_view key)
    : side_(side), context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  SSL_CTX* const context = context_.get();
  require(context != nullptr);
  require(SHA256(reinterpret_cast<const unsigned char*>(key.data()), key.size(), key_.data()) !=
          nullptr);
  require(SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1);
  require(SSL_CTX_set_ciphersuites(context, kCipher) == 1);
  require(SSL_CTX_set_app_data(context, this) == 1);
  // A handshake can also finish on a certificate or a ticket. With no roots and no tickets, it
  // cannot.
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_read_ahead(context, 1);
  SSL_CTX_set_default_read_buffer_len(context, 64 * kKiB);
  if (side == Side::client) {
    SSL_CTX_set_psk_use_session_callback(context, TlsSession::Callbacks::offer_key);
  } else {
    SSL_CTX_set_psk_find_session_callback(context, TlsSession::Callbacks::find_key);
    // A server that verifies its peers refuses every key unless it has one of these.
    require(SSL_CTX_set_session_id_context(context, kIdentity, sizeof kIdentity) == 1);
  }
}

TlsSession::TlsSession(const TlsContext& context, const os::File& socket)
    : socket_(socket), session_(SSL_new(context.context_.get()), SSL_free) {
  require(session_ != nullptr);
  BIO* const bio = BIO_new(Callbacks::method());
  require(bio != nullptr);
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_.get(), bio, bio);
  if (context.side_ == TlsContext::Side::client) {
    SSL_set_connect_state(session_.get());
  } else {
    SSL_set_accept_state(session_.get());
  }
}

bool TlsSession::wants_input(int result) {
  if (socket_error_) std::rethrow_exception(socket_error_);
  return SSL_get_error(session_.get(), result) == SSL_ERROR_WANT_READ;
}

TlsSession::Handshake TlsSession::shake_hands() {
  ERR_clear_error();
  const int result = SSL_do_handshake(session_.get());
  if (result == 1) {
    return SSL_session_reused(session_.get()) == 1 ? Handshake::done : Handshake::refused;
  }
  if (wants_input(result)) return Handshake::waiting;
  return closed_ ? Handshake::closed : Handshake::refused;
}

std::optional<std::size_t> TlsSession::try_read(std::span<char> into) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_read_ex(session_.get(), into.data(), into.size(), &size) == 1) return size;
  if (wants_input(0)) return std::nullopt;
  if (closed_ || SSL_get_shutdown(session_.get()) != 0) return 0;
  fail("{}: cannot decrypt: {}", socket_.name(), last_reason());
}

void TlsSession::write(std::string_view bytes) {
  std::size_t written = 0;
  if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &written) != 1) {
    fail("{}: cannot encrypt: {}", socket_.name(), last_reason());
  }
}

}  // namespace linemill::remote
