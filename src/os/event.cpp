#include "os/event.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include "os/call.hpp"

namespace linemill::os {

Event::Event()
    : file_(require("create", "event", [] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }),
            "event") {}

void Event::set() const noexcept {
  eventfd_write(descriptor(), 1);
}

bool Event::wait(std::chrono::milliseconds timeout) const noexcept {
  pollfd entry{descriptor(), POLLIN, 0};
  return poll(&entry, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace linemill::os
