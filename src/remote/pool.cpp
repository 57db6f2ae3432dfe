#include "remote/pool.hpp"

#include <algorithm>
#include <linemill/log.hpp>

#include "base/error.hpp"
#include "base/failure.hpp"
#include "format/batch_wire.hpp"
#include "os/thread.hpp"
#include "remote/key_file.hpp"

namespace linemill::remote {
namespace {

constexpr auto kTick = std::chrono::milliseconds(50);
// How long a job that can start waits for its other processors. They may still join later.
constexpr auto kTimeToGather = std::chrono::seconds(1);
// A link's round trip is covered up to this rate, but with no more bytes than these.
constexpr double kBytesPerSecond = kGiB;
constexpr double kMostBytesOnLink = 20 * kMiB;
constexpr unsigned kMostBlocksOnLink = 96;

struct Closing {};

std::string encode_hello(std::string secret, std::chrono::milliseconds silence,
                         const Limits& limits) {
  return encode(Hello{LINEMILL_VERSION, std::move(secret), make_secret(),
                      static_cast<std::uint32_t>(silence.count() / 10), limits.oversize()});
}

}  // namespace

// One block's claim on a processor.
class Pool::Lease {
 public:
  Lease(Pool& pool, const Patience& patience) : pool_(pool) {
    std::unique_lock lock(pool.mutex_);
    while ((member_ = pool.choose()) == nullptr) {
      if (pool.count(State::gone) == pool.members_.size()) pool.fail_with_none_left();
      pool.vacancy_.wait_for(lock, kTick);
      patience.check();
    }
    ++member_->busy;
    member_->last_used = Clock::now();
    losses_ = member_->losses;
    if (member_->idle.empty()) return;
    link = std::move(member_->idle.back());
    member_->idle.pop_back();
  }
  Lease(const Lease&) = delete;

  ~Lease() {
    const std::lock_guard lock(pool_.mutex_);
    --member_->busy;
    pool_.vacancy_.notify_one();
  }

  const Processor& processor() const { return *member_->processor; }

  void give_back(Seconds took) {
    const std::lock_guard lock(pool_.mutex_);
    Seconds& usual = member_->block_time;
    usual = usual == Seconds() ? took : (3 * usual + took) / 4;
    member_->last_used = Clock::now();
    if (is_current()) member_->idle.push_back(std::move(link));
  }

  // One fault breaks all of a processor's connections, and counts once.
  void lose(const LinkError& error) {
    const std::lock_guard lock(pool_.mutex_);
    if (!is_current()) return;
    ++member_->losses;
    member_->state = State::recovering;
    member_->failure = error.what();
    member_->idle.clear();
    pool_.changed_.notify_all();
  }

  std::unique_ptr<Link> link;  // null if none was idle

 private:
  bool is_current() const { return losses_ == member_->losses; }

  Pool& pool_;
  Member* member_ = nullptr;
  unsigned losses_ = 0;
};

Pool::Pool(Processors processors, const Plan& plan, std::string secret,
           std::chrono::milliseconds silence, Runtime& runtime)
    : runtime_(runtime),
      silence_(silence),
      hello_(encode_hello(std::move(secret), silence, runtime.limits)),
      plan_(encode(plan)) {
  for (auto& processor : processors) members_.emplace_back().processor = std::move(processor);
  try {
    for (Member& member : members_) {
      member.keeper = os::start_thread([this, &member] { keep(member); });
    }
    await_start();
  } catch (...) {
    close();
    throw;
  }
}

void Pool::await_start() {
  std::unique_lock lock(mutex_);
  for (auto deadline = Clock::time_point::max();; changed_.wait_for(lock, kTick)) {
    runtime_.throw_if_failed();
    if (refusal_) std::rethrow_exception(refusal_);
    if (count(State::gone) == members_.size()) fail_with_none_left();
    if (count(State::up) == 0) continue;
    deadline = std::min(deadline, Clock::now() + kTimeToGather);
    if (count(State::starting) == 0 || Clock::now() >= deadline) return;
  }
}

void Pool::close() noexcept {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (Member& member : members_) {
    if (member.keeper.joinable()) member.keeper.join();
  }
}

std::size_t Pool::count(State state) const {
  return std::ranges::count(members_, state, &Member::state);
}

void Pool::fail_with_none_left() const {
  std::string failures;
  for (const Member& member : members_) failures += member.failure + "; ";
  fail("{}no processor is left", failures);
}

unsigned Pool::blocks_in_flight() const {
  const std::lock_guard lock(mutex_);
  unsigned total = 0;
  for (const Member& member : members_) total += member.wanted;
  return total;
}

Pool::Greeting Pool::open(const Processor& processor, const Patience& patience) const {
  auto link = processor.dial(patience);
  const auto start = Clock::now();
  link->send(FrameKind::hello, hello_);
  const auto welcome = link->read<Welcome>(link->receive(), FrameKind::welcome);
  const Seconds round_trip = Clock::now() - start;
  if (!welcome.has_plan) {
    link->send(FrameKind::plan, plan_);
    link->expect(link->receive(), FrameKind::ready);
  }
  const unsigned threads = std::clamp(welcome.threads, 1U, Limits::kMostThreads);
  if (!processor.is_distant()) return {std::move(link), threads};
  // For each thread, one block that it works on and one that is being encrypted or decrypted.
  const double bytes = std::min(round_trip.count() * kBytesPerSecond, kMostBytesOnLink);
  const auto on_link = static_cast<unsigned>(bytes / runtime_.limits.block_size);
  return {std::move(link), 2 * threads + std::min(on_link, kMostBlocksOnLink)};
}

void Pool::keep(Member& member) noexcept {
  const Patience patience{silence_, [this] {
                            if (closing_) throw Closing{};
                          }};
  bool dialling = true;
  try {
    for (std::string failure; !closing_;) {
      bool was_up = false;
      try {
        dialling = true;
        failure = stay_up(member, open(*member.processor, patience));
        was_up = true;
      } catch (const LinkError& error) {
        if (error.cause == LinkError::Cause::refused) throw;
        failure = error.what();
      }
      dialling = false;
      member.processor->recover(failure, was_up);
    }
  } catch (const Closing&) {
    return;
  } catch (...) {
    const std::lock_guard lock(mutex_);
    // A wrong key or step is a mistake to mend, and not a fault to get by with.
    if (dialling && member.state == State::starting) refusal_ = std::current_exception();
    member.state = State::gone;
    member.failure = Failure::of(std::current_exception()).message;
    if (Log* log = runtime_.log) LINEMILL_WARNING(*log, "giving up on {}", member.failure);
    changed_.notify_all();
    vacancy_.notify_all();
  }
}

// Returns why the processor was lost.
std::string Pool::stay_up(Member& member, Greeting greeting) {
  std::unique_lock lock(mutex_);
  member.state = State::up;
  member.wanted = greeting.wanted;
  member.block_time = {};
  member.idle.push_back(std::move(greeting.link));
  changed_.notify_all();
  vacancy_.notify_all();
  changed_.wait(lock, [&] { return closing_ || member.state != State::up; });
  if (closing_) throw Closing{};
  if (Log* log = runtime_.log) LINEMILL_WARNING(*log, "lost {}", member.failure);
  return member.failure;
}

// Blocks are written in order, so one that a slow processor has holds up all the others. Each goes
// to the processor that would be done with it first.
Pool::Member* Pool::choose() {
  // How much of the job's time may go on finding out whether a slow processor has recovered.
  constexpr int kRestInBlocks = 20;
  // Bounds the connections, and so the memory, that one processor can be asked for.
  constexpr unsigned kMostOverload = 3;

  Seconds quickest(1);
  for (const Member& member : members_) {
    if (member.block_time > Seconds()) quickest = std::min(quickest, member.block_time);
  }
  const auto now = Clock::now();
  Member* best = nullptr;
  Seconds best_time = Seconds::max();
  for (Member& member : members_) {
    if (member.state != State::up || member.busy >= kMostOverload * member.wanted) continue;
    const bool rested = now - member.last_used > kRestInBlocks * member.block_time;
    const Seconds time = member.busy == 0 && rested
                             ? Seconds()
                             : std::max(member.block_time, quickest) * (member.busy + 1);
    if (time < best_time) std::tie(best, best_time) = std::pair(&member, time);
  }
  return best;
}

void Pool::process(std::uint32_t run, Batch& batch) {
  Patience patience = while_admitted(runtime_.gate, batch.ticket.sequence);
  patience.silence = silence_;
  std::string head = encode(run);
  const BatchWire::Bulk bulk = BatchWire::pack(batch, head);
  for (;;) {
    Lease lease(*this, patience);
    try {
      if (!lease.link) lease.link = open(lease.processor(), patience).link;
      Link& link = *lease.link;
      link.patience = patience;
      const auto start = Clock::now();
      link.send(FrameKind::batch, head, bulk);
      const Frame reply = link.receive(BatchWire::inbox(batch), Link::kLargestFrame);
      link.expect(reply, FrameKind::batch);
      link.unpacking([&] { BatchWire::unpack_result(batch, reply.head, reply.bulk); });
      return lease.give_back(Clock::now() - start);
    } catch (const LinkError& error) {
      lease.lose(error);
    }
  }
}

}  // namespace linemill::remote
