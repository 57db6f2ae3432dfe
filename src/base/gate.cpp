#include "base/gate.hpp"

#include <exception>
#include <thread>

namespace linemill {
namespace {

// About the time that a block takes. Falling asleep and being woken costs half of that.
constexpr auto kLongestSpin = std::chrono::microseconds(150);

}  // namespace

void Gate::Room::wake() {
  // Taking the lock puts the caller's change either before a sleeper's check or after its wait.
  {
    const std::lock_guard lock(mutex);
  }
  changed.notify_all();
}

void Gate::close_from(std::uint64_t sequence) {
  for (auto current = closed_from_.load(); sequence < current;) {
    if (!closed_from_.compare_exchange_weak(current, sequence)) continue;
    for (Room& each : rooms_) each.wake();
    return;
  }
}

void Turnstile::wait(std::uint64_t position, Ticket& ticket) {
  const auto ready = [&] { return next_.load() == position || !gate_.admits(ticket.sequence); };
  if (!ready()) {
    const Phase interrupted = ticket.clock.enter(Phase::waiting);
    const auto deadline = WorkClock::Clock::now() + kLongestSpin;
    // The scheduler may have put the worker that is waited for on this very core.
    while (gate_.spin_ && !ready() && WorkClock::Clock::now() < deadline) std::this_thread::yield();
    Gate::Room& room = gate_.room(position);
    std::unique_lock lock(room.mutex);
    room.changed.wait(lock, ready);
    ticket.clock.enter(interrupted);
  }
  if (!gate_.admits(ticket.sequence)) throw Abandoned{};
}

Turnstile::Turn Turnstile::enter(Ticket& ticket) {
  wait(ticket.sequence, ticket);
  ticket.clock.begin_turn();
  return Turn(this, Leave{&ticket});
}

Turnstile::Turn Turnstile::enter_at(std::uint64_t position, Ticket& ticket) {
  wait(position, ticket);
  return Turn(this, Leave{nullptr});
}

void Turnstile::Leave::operator()(Turnstile* turnstile) const {
  const std::uint64_t successor = turnstile->next_.load() + 1;
  if (ticket != nullptr) {
    ticket->clock.end_turn();
    if (std::uncaught_exceptions() > 0) turnstile->gate_.close_from(successor);
    if (ticket->continues) return;
  }
  turnstile->next_ = successor;
  turnstile->gate_.room(successor).wake();
}

}  // namespace linemill
