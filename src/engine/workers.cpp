#include "engine/workers.hpp"

#include <linemill/log.hpp>
#include <thread>

#include "base/error.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

std::string_view missing_ending(const TextOptions& text) {
  if (text.to_eol != ToEol::unchanged) return text.to_eol == ToEol::crlf ? "\r\n" : "\n";
  if (text.eol == Eol::nul) return {"\0", 1};
  return text.eol == Eol::cr ? "\r" : "\n";
}

// A failure becomes the batch's stop, and the empty batch goes on, so that all that came before it
// is written and an earlier failure can still take precedence.
template <class Action>
void stop_on_failure(Batch& batch, Action action) {
  try {
    action();
    batch.settle();
  } catch (const Abandoned&) {
    throw;
  } catch (...) {
    batch.stop_at({0, {}, std::current_exception()});
    batch.settle();
  }
}

// A worker takes one block all the way from the source to the sink, so that it stays in one core's
// cache, and waits for the others only at turnstiles.
class Workers {
 public:
  Workers(Runtime& runtime, Pipeline& pipeline)
      : runtime_(runtime), pipeline_(pipeline), accounting_(runtime.gate) {}

  Stats run() {
    work();
    // Each worker starts at most one more, and does so before it ends.
    for (std::size_t i = 0;; ++i) {
      std::unique_lock lock(mutex_);
      if (i == threads_.size()) break;
      std::thread thread = std::move(threads_[i]);
      lock.unlock();
      thread.join();
    }
    return stats_;
  }

 private:
  struct Worker {
    std::unique_ptr<Source::Feed> feed;
    Stages stages;
    std::unique_ptr<Sink::Drain> drain;
    Batch batch;
  };

  void work() noexcept {
    try {
      Worker worker{pipeline_.source->feed(), fork_all(pipeline_.stages), pipeline_.sink->drain(),
                    Batch(runtime_.budget, runtime_.text.eol)};
      loop(worker);
      add_times(worker.batch.ticket.clock);
    } catch (...) {
      runtime_.abort(std::current_exception());
    }
  }

  void loop(Worker& worker) {
    Batch& batch = worker.batch;
    try {
      for (bool first = true; take(worker); first = false) {
        if (first && !batch.ends_job()) add_worker();
        transform(worker);
        deliver(worker);
        if (batch.ends_job()) break;
      }
    } catch (const Abandoned&) {
      return;
    }
    if (batch.original_used() && batch.ends_well()) worker.feed->ended_early(batch);
  }

  void add_worker() {
    const std::lock_guard lock(mutex_);
    if (threads_.size() + 1 == pipeline_.workers.value_or(runtime_.limits.threads)) return;
    threads_.reserve(threads_.size() + 1);
    threads_.push_back(os::start_thread([this] { work(); }));
  }

  template <class Action>
  void guarded(Batch& batch, Action action) {
    stop_on_failure(batch, action);
    if (batch.ends_job()) runtime_.close_after(batch.ticket.sequence);
  }

  bool take(Worker& worker) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::reading);
    batch.recycle(runtime_.limits.oversize());
    bool taken = true;
    guarded(batch, [&] { taken = worker.feed->next(batch); });
    return taken;
  }

  void transform(Worker& worker) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::steps);
    for (const auto& stage : worker.stages) guarded(batch, [&] { stage->apply(batch); });
    guarded(batch, [&] { batch.text(); });
    batch.original_size();
  }

  void deliver(Worker& worker) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::writing);
    account(batch);
    try {
      worker.drain->write(batch);
    } catch (const Abandoned&) {
      throw;
    } catch (...) {
      runtime_.end_at(batch.ticket.sequence, std::current_exception());
      throw Abandoned{};
    }
  }

  void account(Batch& batch) {
    const auto turn = accounting_.enter(batch.ticket);
    if (batch.starts_input) lines_before_ = 0;
    lines_before_ += batch.lines_skipped;
    if (batch.ends_job()) runtime_.end_at(batch.ticket.sequence, error_of(batch));
    lines_before_ += batch.original_size();

    if (batch.size() > 0) {
      if (ending_owed_) batch.owed_ending = missing_ending(runtime_.text);
      ending_owed_ = batch.ends_open();
    }
    stats_.records_in += batch.original_used().value_or(batch.original_size());
    stats_.records_out += batch.size();
    stats_.bytes_out += batch.owed_ending.size() + batch.preamble.size() + batch.text().size();
    if (runtime_.log != nullptr) note(*runtime_.log, batch);
  }

  static void note(Log& log, Batch& batch) {
    if (batch.starts_input) LINEMILL_INFO(log, "reading {}", batch.input_name);
    LINEMILL_DEBUG(log, "block {}: {} records in, {} records and {} bytes out",
                   batch.ticket.sequence, batch.original_size(), batch.size(), batch.text().size());
  }

  std::exception_ptr error_of(const Batch& batch) const {
    if (batch.ends_well()) return nullptr;
    const Stop& stop = *batch.stop();
    if (stop.error) return stop.error;
    return std::make_exception_ptr(
        Error(batch.is_summary() ? fmt::format("counted row {}: {}", stop.place + 1, stop.reason)
                                 : fmt::format("{}: line {}: {}", batch.input_name,
                                               lines_before_ + stop.place + 1, stop.reason)));
  }

  void add_times(WorkClock& clock) {
    clock.enter(Phase::waiting);
    const std::lock_guard lock(mutex_);
    ++stats_.threads;
    stats_.reading += clock.seconds(Phase::reading);
    stats_.in_steps += clock.seconds(Phase::steps);
    stats_.waiting += clock.seconds(Phase::waiting);
    stats_.writing += clock.seconds(Phase::writing);
    stats_.in_turns += clock.seconds_in_turns();
  }

  Runtime& runtime_;
  Pipeline& pipeline_;
  Stats stats_;

  std::mutex mutex_;
  std::vector<std::thread> threads_;

  Turnstile accounting_;
  std::uint64_t lines_before_ = 0;  // in the current input
  bool ending_owed_ = false;
};

}  // namespace

Stages fork_all(const Stages& stages) {
  Stages forks;
  for (const auto& stage : stages) forks.push_back(stage->fork());
  return forks;
}

void apply_stages(const Stages& forks, Batch& batch) {
  for (const auto& stage : forks) stop_on_failure(batch, [&] { stage->apply(batch); });
  stop_on_failure(batch, [&] { batch.text(); });
}

Stats run_workers(Runtime& runtime, Pipeline& pipeline) {
  return Workers(runtime, pipeline).run();
}

}  // namespace linemill
