#include "remote/session.hpp"

#include <linemill/log.hpp>

#include "base/error.hpp"
#include "base/failure.hpp"
#include "engine/workers.hpp"
#include "format/batch_wire.hpp"
#include "remote/protocol.hpp"

namespace linemill::remote {

struct Workshop::Work {
  Work(Plan received, Workshop& workshop) : plan(std::move(received)) {
    for (std::vector<Step>& steps : plan.runs) {
      Stages& stages = runs.emplace_back();
      for (Step& step : steps) {
        if (step.is_served) step = offered_step(step.name, workshop.offer);
        stages.push_back(make_stage(step, {plan.text, gate, workshop.budget}));
        if (stages.back()->is_ordered()) fail_usage("--{} needs its input in order", step.name);
      }
    }
  }

  static const Step& offered_step(const std::string& name, const Offer& offer) {
    const auto found = offer.steps.find(name);
    if (found == offer.steps.end()) fail_usage("serves no step named '{}'", name);
    return found->second;
  }

  Plan plan;
  Gate gate{false};  // at which nobody waits
  std::vector<Stages> runs;
};

std::shared_ptr<const Workshop::Work> Workshop::find(const std::string& job) {
  const std::lock_guard lock(mutex_);
  const auto found = works_.find(job);
  return found != works_.end() ? found->second.lock() : nullptr;
}

void Workshop::remember(const std::string& job, const std::shared_ptr<const Work>& work) {
  const std::lock_guard lock(mutex_);
  std::erase_if(works_, [](const auto& entry) { return entry.second.expired(); });
  works_[job] = work;
}

void Workshop::run_in_pool(const std::function<void()>& action) {
  struct Vacate {
    void operator()(Workshop* workshop) const {
      const std::lock_guard lock(workshop->mutex_);
      --workshop->running_;
      workshop->vacancy_.notify_one();
    }
  };
  std::unique_lock lock(mutex_);
  vacancy_.wait(lock, [&] { return running_ < offer.limits.threads; });
  ++running_;
  lock.unlock();
  const std::unique_ptr<Workshop, Vacate> place(this);
  action();
}

void Session::run() noexcept {
  try {
    if (workshop_.offer.tls) link_.secure(*workshop_.offer.tls);
    process_batches(*greet());
  } catch (const LinkError& error) {
    const bool finished = proven_ && error.cause == LinkError::Cause::closed;
    if (!finished) refuse(std::current_exception());
  } catch (...) {
    refuse(std::current_exception());
  }
  cut();
  ended_ = true;
}

void Session::refuse(const std::exception_ptr& reason) noexcept {
  try {
    const Failure failure = Failure::of(reason);
    const bool is_about_link = failure.message.starts_with(link_.file().name());
    if (Log* log = workshop_.offer.log) {
      LINEMILL_WARNING(*log, "refused {}{}", is_about_link ? "" : link_.file().name() + ": ",
                       failure.message);
    }
    // A fault of the link is no fault of the job, and the client should try again. Yet it has to
    // see one of our headers, to learn if our version is another.
    answer(is_about_link ? FrameKind::alive : FrameKind::failure,
           is_about_link ? "" : encode(failure));
  } catch (...) {
    cut();
  }
}

std::shared_ptr<const Workshop::Work> Session::greet() {
  const auto hello = link_.read<Hello>(link_.receive(kLargestHello), FrameKind::hello);
  if (!same_secret(hello.secret, workshop_.offer.secret)) fail("the secret is wrong");
  if (hello.release != LINEMILL_VERSION) {
    fail("is linemill {}, and the client is {}; install the same on both", LINEMILL_VERSION,
         hello.release);
  }
  proven_ = true;
  beat_ = std::chrono::milliseconds(hello.beat_milliseconds);
  oversize_ = hello.oversize;

  auto work = workshop_.find(hello.job);
  answer(FrameKind::welcome, encode(Welcome{workshop_.offer.limits.threads, work != nullptr}));
  if (work) return work;

  Buffer<char> room(workshop_.budget);
  work = std::make_shared<Workshop::Work>(link_.read<Plan>(await_request(room), FrameKind::plan),
                                          workshop_);
  workshop_.remember(hello.job, work);
  if (Log* log = workshop_.offer.log) LINEMILL_INFO(*log, "job from {}", link_.file().name());
  answer(FrameKind::ready);
  return work;
}

// The worker loop, with the connection as both source and sink. The client keeps the order.
void Session::process_batches(const Workshop::Work& work) {
  std::vector<Stages> runs;
  runs.reserve(work.runs.size());
  for (const Stages& stages : work.runs) runs.push_back(fork_all(stages));
  Batch batch(workshop_.budget, work.plan.text.eol);
  Buffer<char> room(workshop_.budget);
  for (std::string reply;; reply.clear()) {
    const Frame request = await_request(room);
    std::string_view head = link_.expect(request, FrameKind::batch);
    const auto run = link_.take<std::uint32_t>(head);
    if (run >= runs.size()) link_.fail_malformed();
    link_.unpacking([&] { BatchWire::unpack(batch, head, request.bulk); });
    workshop_.run_in_pool([&] { apply_stages(runs[run], batch); });
    const BatchWire::Bulk bulk = BatchWire::pack(batch, reply);
    answer(FrameKind::batch, reply, bulk);
    batch.recycle(oversize_);
    if (room.capacity() > oversize_) room.release();
  }
}

Frame Session::await_request(Buffer<char>& room) {
  return link_.receive(room, Link::kLargestFrame, [&] { next_beat_ = Clock::now() + beat_; });
}

void Session::answer(FrameKind kind, std::string_view head,
                     std::span<const std::string_view> bulk) {
  next_beat_ = Clock::time_point::max();
  link_.send(kind, head, bulk);
}

void Session::beat_if_due() {
  const auto now = Clock::now();
  auto due = next_beat_.load();
  if (now >= due && next_beat_.compare_exchange_strong(due, now + beat_)) link_.try_send_alive();
}

}  // namespace linemill::remote
