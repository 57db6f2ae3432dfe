#include "remote/link.hpp"

#include <algorithm>
#include <array>

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/failure.hpp"

namespace linemill::remote {
namespace {

using Cause = LinkError::Cause;

// The first two fields never change, so that every version can tell that it has met another.
struct Header {
  std::array<char, 4> magic{'L', 'M', 'L', 'K'};
  std::uint16_t version = 2;
  FrameKind kind{};
  std::uint64_t bulk_size = 0;  // the body is the bulk and then the head
  std::uint32_t head_size = 0;
  // Where in a page the body should begin. The kernel copies lent memory much faster if source and
  // target agree in that.
  std::uint32_t page_offset = 0;
  std::uint32_t body_checksum = 0;
  std::uint32_t checksum = 0;  // of the fields above
};
LINEMILL_RECORD(Header, magic, version, kind, bulk_size, head_size, page_offset, body_checksum,
                checksum);

constexpr std::size_t kPage = 4096;

using HeaderBytes = std::array<char, 32>;

std::uint32_t checksum_of(const HeaderBytes& bytes) {
  return crc32c({bytes.data(), bytes.size() - sizeof(Header::checksum)});
}

Header parse_header(const HeaderBytes& bytes, std::uint64_t limit, const Link& link) {
  const Header ours;
  const auto header = decode<Header>({bytes.data(), bytes.size()});
  if (header.magic != ours.magic) link.fail(Cause::garbled, "does not speak linemill's protocol");
  if (header.version != ours.version) {
    link.fail(Cause::refused, fmt::format("speaks version {} of the protocol, and this linemill {}",
                                          header.version, ours.version));
  }
  if (header.checksum != checksum_of(bytes)) link.fail(Cause::garbled, "sent a damaged frame");
  if (header.head_size > limit || header.bulk_size > limit - header.head_size) {
    link.fail(Cause::garbled, "sent a frame that is too large");
  }
  return header;
}

// To its user, a link on which a system call has failed is closed.
template <class Action>
auto on_link(Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw LinkError(Cause::closed, error.what());
  }
}

}  // namespace

Link::Link(os::File file) : file_(std::move(file)), is_socket_(S_ISSOCK(file_.status().st_mode)) {}

std::unique_ptr<Link> Link::connect(const std::vector<os::Address>& addresses,
                                    const std::string& name, const Patience& patience) {
  for (std::size_t i = 0;; ++i) {
    try {
      auto link =
          on_link([&] { return std::make_unique<Link>(os::begin_connect(addresses[i], name)); });
      link->patience = patience;
      link->wait(os::Direction::out);
      on_link([&] { os::finish_connect(link->file_); });
      return link;
    } catch (const LinkError&) {
      if (i + 1 == addresses.size()) throw;
    }
  }
}

void Link::secure(const TlsContext& context) {
  using Handshake = TlsSession::Handshake;
  // Only links that may be long are encrypted.
  os::widen_window(file_, 2 * kMiB);
  tls_ = std::make_unique<TlsSession>(context, file_);
  for (;; wait(os::Direction::in)) {
    const Handshake state = on_link([&] { return tls_->shake_hands(); });
    if (state == Handshake::closed) fail(Cause::closed, "closed the connection");
    flush_tls();
    if (state == Handshake::done) return;
    if (state == Handshake::refused) {
      fail(Cause::refused, "has another key, or is not linemill; both sides need one --key-file");
    }
  }
}

void Link::fail(Cause cause, std::string_view what) const {
  throw LinkError(cause, fmt::format("{}: {}", file_.name(), what));
}

void Link::fail_malformed() const {
  fail(Cause::garbled, "sent a frame that makes no sense");
}

// Silence is counted in waits and not by the clock, so that a job can be suspended and go on.
void Link::wait(os::Direction direction) const {
  constexpr auto kSlice = std::chrono::milliseconds(100);
  for (auto waited = kSlice;; waited += kSlice) {
    if (on_link([&] { return os::wait_until_ready(file_, direction, kSlice); })) return;
    if (patience.check) patience.check();
    if (patience.silence && waited >= *patience.silence) {
      const std::chrono::duration<double> limit = *patience.silence;
      fail(Cause::silent, fmt::format("was silent for {:g} s", limit.count()));
    }
  }
}

void Link::send(FrameKind kind, std::string_view head, std::span<const std::string_view> bulk) {
  const std::lock_guard lock(using_);
  write_frame(kind, head, bulk);
}

void Link::lend(FrameKind kind, std::string_view head, std::span<const std::string_view> bulk) {
  const std::lock_guard lock(using_);
  write_frame(kind, head, bulk, true);
}

void Link::try_send_alive() noexcept {
  const std::unique_lock lock(using_, std::try_to_lock);
  try {
    if (lock && os::wait_until_ready(file_, os::Direction::out, {})) {
      write_frame(FrameKind::alive, {}, {});
    }
  } catch (...) {
    os::shut_down(file_);
  }
}

void Link::write_frame(FrameKind kind, std::string_view head,
                       std::span<const std::string_view> bulk, bool lending) {
  Header header;
  header.kind = kind;
  if (head.size() > UINT32_MAX) linemill::fail("the job's lists are too large to send");
  header.head_size = head.size();
  if (lending) header.page_offset = reinterpret_cast<std::uintptr_t>(bulk.front().data()) % kPage;
  HeaderBytes bytes{};
  std::array<std::string_view, 8> pieces{std::string_view(bytes.data(), bytes.size())};
  std::size_t count = 1;
  const auto add = [&](std::string_view piece) {
    if (piece.empty()) return;
    header.body_checksum = crc32c(piece, header.body_checksum);
    pieces.at(count++) = piece;
  };
  for (const std::string_view piece : bulk) {
    add(piece);
    header.bulk_size += piece.size();
  }
  add(head);
  encode_into(header, bytes);
  header.checksum = checksum_of(bytes);
  encode_into(header, bytes);
  if (lending) {
    const std::string_view lent = lent_.assign(pieces[0]).append(head);
    pieces[0] = lent.substr(0, bytes.size());
    if (!head.empty()) pieces[count - 1] = lent.substr(bytes.size());
  }
  if (!tls_) return write_all({pieces.data(), count}, lending);

  constexpr std::size_t kPerSend = 64 * kKiB;
  for (std::string_view piece : pieces) {
    for (; !piece.empty(); piece.remove_prefix(std::min(kPerSend, piece.size()))) {
      if (tls_->outgoing.size() >= kPerSend && piece.size() >= kKiB) flush_tls();
      on_link([&] { tls_->write(piece.substr(0, kPerSend)); });
    }
  }
  flush_tls();
}

void Link::flush_tls() {
  std::string_view encrypted = tls_->outgoing;
  if (!encrypted.empty()) write_all({&encrypted, 1});
  tls_->outgoing.clear();
}

void Link::write_all(std::span<std::string_view> pieces, bool lending) {
  while (!pieces.empty()) {
    std::size_t written = on_link([&] {
      return lending ? os::try_lend(file_, pieces) : os::try_write(file_, is_socket_, pieces);
    });
    if (written == 0) wait(os::Direction::out);
    for (; !pieces.empty() && pieces[0].size() <= written; pieces = pieces.subspan(1)) {
      written -= pieces[0].size();
    }
    if (!pieces.empty()) pieces[0].remove_prefix(written);
  }
}

void Link::read_exactly(std::span<char> into) {
  while (!into.empty()) {
    const auto got = on_link([&] {
      const std::lock_guard lock(using_);
      return tls_ ? tls_->try_read(into) : os::try_read(file_, into);
    });
    if (got == 0) fail(Cause::closed, "closed the connection");
    if (!got) wait(os::Direction::in);
    into = into.subspan(got.value_or(0));
  }
}

void Link::skip(std::uint64_t size) {
  std::array<char, 16 * kKiB> scrap{};
  for (; size > scrap.size(); size -= scrap.size()) read_exactly(scrap);
  read_exactly({scrap.data(), size});
}

Frame Link::receive(Buffer<char>& room, std::uint64_t limit,
                    const std::function<void()>& on_arrival) {
  Header header;
  do {
    HeaderBytes bytes{};
    read_exactly(bytes);
    header = parse_header(bytes, limit, *this);
  } while (header.kind == FrameKind::alive && header.bulk_size + header.head_size == 0);
  if (on_arrival) on_arrival();

  const std::size_t size = header.bulk_size + header.head_size;
  char* start = nullptr;
  try {
    start = room.reserve(size + header.page_offset % kPage) + header.page_offset % kPage;
  } catch (const Error&) {
    // The sender listens for an answer only once it has got rid of the frame.
    skip(size);
    throw;
  }
  read_exactly({start, size});
  const std::string_view body(start, size);
  if (crc32c(body) != header.body_checksum) fail(Cause::garbled, "sent a damaged frame");
  return {header.kind, body.substr(header.bulk_size), body.substr(0, header.bulk_size)};
}

std::string_view Link::expect(const Frame& frame, FrameKind kind) const {
  std::string_view head = frame.head;
  if (frame.kind == kind) return head;
  if (frame.kind != FrameKind::failure) fail_malformed();
  const Error reason = take<Failure>(head).untrusted_error();
  throw Error(fmt::format("{}: {}", file_.name(), reason.what()), reason.kind());
}

}  // namespace linemill::remote
