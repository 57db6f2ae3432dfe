#include "remote/serve.hpp"

#include <algorithm>
#include <linemill/log.hpp>
#include <list>

#include "os/thread.hpp"

namespace linemill::remote {
namespace {

constexpr auto kTick = std::chrono::milliseconds(50);
// For the whole greeting, so that sending it a byte at a time gains nothing.
constexpr auto kTimeToProve = std::chrono::seconds(3);
constexpr std::ptrdiff_t kMostUnproven = 256;
constexpr std::size_t kMostSessions = 4096;

class Sessions {
 public:
  explicit Sessions(Offer offer) : workshop_(std::move(offer)) {}
  Sessions(const Sessions&) = delete;

  ~Sessions() {
    for (Running& each : running_) each.session.cut();
  }

  void start(os::File socket) {
    if (running_.size() == kMostSessions) return;
    os::probe_when_idle(socket);
    running_.emplace_front(std::move(socket), workshop_);
  }

  void tend() {
    running_.remove_if([](const Running& each) { return each.session.has_ended(); });
    // The oldest strangers make way, so that a crowd of them cannot keep a client out.
    std::ptrdiff_t unproven = 0;
    for (Running& each : running_) {
      Session& session = each.session;
      if (session.is_proven()) {
        session.beat_if_due();
      } else if (++unproven > kMostUnproven || session.age() > kTimeToProve) {
        session.cut();
      }
    }
  }

 private:
  struct Running {
    Running(os::File socket, Workshop& workshop)
        : session(std::move(socket), workshop),
          thread(os::start_thread([this] { session.run(); })) {}
    ~Running() { thread.join(); }

    Session session;
    std::thread thread;
  };

  Workshop workshop_;
  std::list<Running> running_;  // newest first
};

}  // namespace

void serve(const os::File& listener, Offer offer, const os::Event& stop) {
  Log* const log = offer.log;
  Sessions sessions(std::move(offer));
  for (bool failing = false; !stop.wait(failing ? kTick : kTick.zero());) {
    sessions.tend();
    try {
      if (!os::wait_until_ready(listener, os::Direction::in, kTick)) continue;
      if (os::File socket = os::try_accept(listener); socket.is_open()) {
        sessions.start(std::move(socket));
      }
      failing = false;
    } catch (const std::exception& error) {
      // Descriptors or threads have run out, and will come back as sessions end.
      if (log != nullptr && !failing) LINEMILL_WARNING(*log, "{}", error.what());
      failing = true;
    }
  }
}

}  // namespace linemill::remote
