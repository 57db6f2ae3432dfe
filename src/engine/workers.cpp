#include "engine/workers.hpp"

#include <thread>

#include "base/error.hpp"
#include "engine/ledger.hpp"
#include "format/asides.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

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
      : runtime_(runtime),
        pipeline_(pipeline),
        ledger_(runtime, pipeline.course, pipeline.rejects.get()) {
    std::span<const std::string> states = pipeline.course.start.stages;
    for (const auto& stage : pipeline.stages) stage->restore(states);
  }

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
    ledger_.add_totals(stats_);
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
        transform(worker, 0);
        deliver(worker);
        if (batch.ends_job() || batch.ticket.continues) break;
      }
      if (batch.original_used() && (batch.is_summary() || batch.ends_well()))
        worker.feed->ended_early(batch);
      deliver_pieces(worker);
    } catch (const Abandoned&) {
      return;
    }
  }

  void add_worker() {
    const std::lock_guard lock(mutex_);
    if (threads_.size() + 1 == pipeline_.workers.value_or(runtime_.limits.threads)) return;
    threads_.reserve(threads_.size() + 1);
    threads_.push_back(os::start_thread([this] { work(); }));
    os::move_to_another_cpu(threads_.back());
  }

  template <class Action>
  void guarded(Batch& batch, Action action) {
    stop_on_failure(batch, action);
    if (batch.ends_job()) runtime_.close_after(batch.ticket.sequence);
  }

  bool take(Worker& worker) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::reading);
    // New forks have none of the scratch space that a long record made the old ones take.
    if (batch.original().size() > runtime_.limits.oversize())
      worker.stages = fork_all(pipeline_.stages);
    batch.recycle(runtime_.limits.oversize());
    bool taken = true;
    guarded(batch, [&] { taken = worker.feed->next(batch); });
    return taken;
  }

  // Runs the stages from `first` on.
  void transform(Worker& worker, std::size_t first) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::steps);
    for (std::size_t i = first; i < worker.stages.size(); ++i) {
      guarded(batch, [&] { worker.stages[i]->apply(batch); });
    }
    guarded(batch, [&] {
      if (!pipeline_.course.stores_batches) restore_asides(batch);
      batch.text();
    });
  }

  // Takes a long result, such as that of --count-by, through the later stages piece by piece.
  void deliver_pieces(Worker& worker) {
    Batch& batch = worker.batch;
    while (batch.ticket.continues && !batch.ends_job()) {
      std::size_t giver = worker.stages.size() - 1;
      while (!worker.stages[giver]->has_more()) --giver;
      batch.ticket.clock.enter(Phase::steps);
      ++batch.ticket.piece;
      batch.recycle(runtime_.limits.oversize());
      guarded(batch, [&] { worker.stages[giver]->next_piece(batch); });
      transform(worker, giver + 1);
      deliver(worker);
    }
  }

  void deliver(Worker& worker) {
    Batch& batch = worker.batch;
    batch.ticket.clock.enter(Phase::writing);
    try {
      ledger_.enter(batch);
      worker.drain->write(batch);
    } catch (const Abandoned&) {
      throw;
    } catch (...) {
      runtime_.fail_to_write(batch.ticket.sequence, std::current_exception());
      throw Abandoned{};
    }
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

  Ledger ledger_;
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
