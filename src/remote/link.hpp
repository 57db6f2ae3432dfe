#pragma once

#include <chrono>
#include <functional>
#include <linemill/encoding.hpp>
#include <memory>
#include <mutex>
#include <optional>

#include "base/buffer.hpp"
#include "base/numbers.hpp"
#include "format/batch_wire.hpp"
#include "os/socket.hpp"
#include "remote/tls.hpp"

namespace linemill::remote {

// Something is wrong with a link or with its peer, and not with the job.
class LinkError : public Error {
 public:
  enum class Cause {
    closed,
    silent,
    garbled,
    refused,  // trying again would not help
  };

  LinkError(Cause why, std::string_view message) : Error(message), cause(why) {}

  Cause cause;
};

// protocol.hpp says who sends which, and what they hold.
enum class FrameKind : std::uint16_t {
  alive,
  failure,
  hello,
  welcome,
  plan,
  ready,
  batch,
  progress,
  replace,
  publish,
  outcome,
};

// What has been received. The head is an encoded value, and the bulk is whatever goes with it.
struct Frame {
  FrameKind kind;
  std::string_view head;
  std::string_view bulk;
};

// How a link waits for its peer.
struct Patience {
  std::optional<std::chrono::milliseconds> silence;  // the longest that no byte may move
  std::function<void()> check;  // called ten times a second, and may throw to end the wait
};

// For a wait on behalf of a block, which ends if the block is abandoned.
inline Patience while_admitted(const Gate& gate, std::uint64_t sequence) {
  return {std::nullopt, [&gate, sequence] {
            if (!gate.admits(sequence)) throw Abandoned{};
          }};
}

// Carries frames over a pipe or a socket. Nothing that arrives is trusted. One thread at a time may
// use it, except where a function says otherwise. After a LinkError it is of no more use.
class Link {
 public:
  static constexpr std::uint64_t kLargestMessage = kMiB;
  static constexpr std::uint64_t kLargestFrame = 16 * kGiB;

  explicit Link(os::File file);
  Link(const Link&) = delete;

  // Tries each of the addresses in turn.
  static std::unique_ptr<Link> connect(const std::vector<os::Address>& addresses,
                                       const std::string& name, const Patience& patience);

  // From here on everything is encrypted. `context` must outlive the link.
  void secure(const TlsContext& context);

  // At most six pieces of bulk.
  void send(FrameKind kind, std::string_view head = {},
            std::span<const std::string_view> bulk = {});
  // Like send(), for a pipe, which then refers to the bulk and saves a copy. So the bulk has to
  // stay as it is until the peer says that it has read the frame.
  void lend(FrameKind kind, std::string_view head, std::span<const std::string_view> bulk);
  // Sends an `alive` frame if that needs no waiting. Thread-safe.
  void try_send_alive() noexcept;

  // The next frame other than `alive`, with its bulk in `room`. `on_arrival` is called
  // before the frame's body is read. If `room` cannot grow, the frame is skipped and that is
  // thrown.
  Frame receive(Buffer<char>& room, std::uint64_t limit,
                const std::function<void()>& on_arrival = {});
  // For a frame with no bulk. It lasts until the next call.
  Frame receive(std::uint64_t limit = kLargestMessage) { return receive(message_, limit); }

  // The head of a frame that has to be of this kind. A `failure` frame is thrown as an Error.
  std::string_view expect(const Frame& frame, FrameKind kind) const;
  // Decodes the value at the front of `head`, and moves past it.
  template <class Message>
  Message take(std::string_view& head) const;
  template <class Message>
  Message read(const Frame& frame, FrameKind kind) const {
    std::string_view head = expect(frame, kind);
    return take<Message>(head);
  }

  // Calls a function of BatchWire on what has been received.
  template <class Unpack>
  void unpacking(Unpack unpack) const {
    try {
      unpack();
    } catch (const BatchWire::Malformed&) {
      fail_malformed();
    }
  }

  // Throws a LinkError that names the peer.
  [[noreturn]] void fail(LinkError::Cause cause, std::string_view what) const;
  [[noreturn]] void fail_malformed() const;

  const os::File& file() const { return file_; }
  bool is_pipe() const { return !is_socket_; }

  Patience patience;

 private:
  void wait(os::Direction direction) const;
  void read_exactly(std::span<char> into);
  void skip(std::uint64_t size);
  void write_frame(FrameKind kind, std::string_view head, std::span<const std::string_view> bulk,
                   bool lending = false);
  void write_all(std::span<std::string_view> pieces, bool lending = false);
  void flush_tls();

  os::File file_;
  bool is_socket_;
  std::unique_ptr<TlsSession> tls_;
  std::string lent_;  // the header and the head of the last frame that was lent
  // Held for the whole of a send, and by a receive except while it waits.
  std::mutex using_;
  Budget message_budget_{2 * kLargestMessage};
  Buffer<char> message_{message_budget_};
};

template <class Message>
Message Link::take(std::string_view& head) const {
  Message message{};
  try {
    decode_next(head, message);
  } catch (const Error&) {
    fail_malformed();
  }
  return message;
}

}  // namespace linemill::remote
