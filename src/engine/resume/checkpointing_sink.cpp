#include "engine/resume/checkpointing_sink.hpp"

#include <linemill/log.hpp>
#include <shared_mutex>

#include "os/thread.hpp"

namespace linemill {
namespace {

using Clock = std::chrono::steady_clock;

class CheckpointingSink final : public Sink {
 public:
  CheckpointingSink(std::unique_ptr<Sink> sink, const Staging& staging,
                    const Checkpoint& checkpoint, Checkpoint::Phase next,
                    std::chrono::milliseconds interval, Runtime& runtime)
      : sink_(std::move(sink)),
        staging_(staging),
        checkpoint_(checkpoint),
        next_(next),
        least_gap_(interval / 2),
        runtime_(runtime),
        entering_(runtime.gate) {}

  ~CheckpointingSink() override { await_saver(); }

  std::unique_ptr<Drain> drain() override { return std::make_unique<CheckpointingDrain>(*this); }

  void seal() override {
    await_saver();
    runtime_.throw_if_failed();
    sink_->seal();
  }

  void publish() override {
    sink_->publish();
    record({next_, {{}, {}, final_account_, {}}, staging_.obsolete});
  }

 private:
  class CheckpointingDrain final : public Drain {
   public:
    explicit CheckpointingDrain(CheckpointingSink& owner)
        : owner_(owner), drain_(owner.sink_->drain()) {}

    void write(Batch& batch) override {
      auto turn = owner_.entering_.enter(batch.ticket);
      if (batch.ends_job() && batch.snapshot) owner_.final_account_ = batch.snapshot->account;
      const bool saves = owner_.wants(batch);
      {
        const std::shared_lock writing(owner_.writing_);
        if (!saves) turn.reset();
        try {
          drain_->write(batch);
        } catch (...) {
          owner_.has_gap_ = true;
          throw;
        }
      }
      if (saves) owner_.make_checkpoint(std::move(*batch.snapshot));
    }

   private:
    CheckpointingSink& owner_;
    std::unique_ptr<Drain> drain_;
  };

  // After a wait for the disk, the next snapshot is due at once, and would wait again for nothing.
  bool wants(const Batch& batch) const {
    return batch.snapshot && !batch.ends_job() && !batch.is_summary() &&
           Clock::now() - last_saved_ >= least_gap_;
  }

  // In the batch's turn, so no later one has entered the sink. The sync runs beside the workers,
  // but they wait if it falls a whole interval behind, which bounds what a crash can cost.
  void make_checkpoint(Snapshot snapshot) {
    const std::unique_lock earlier_writes_done(writing_);
    if (has_gap_) return;
    await_saver();
    runtime_.throw_if_failed();
    Saved saved = sink_->save();
    snapshot.sink = std::move(saved.state);
    unsynced_ = std::move(saved.unsynced);
    saver_ = os::start_thread([this, state = Checkpoint::State{{}, std::move(snapshot), {}}] {
      try {
        if (unsynced_.is_open()) unsynced_.sync();
        record(state);
      } catch (...) {
        runtime_.abort(std::current_exception());
      }
    });
    last_saved_ = Clock::now();
  }

  void record(const Checkpoint::State& state) const {
    os::sync_folder(staging_.folder);
    checkpoint_.save(state);
    const Place next = state.snapshot.next;
    if (Log* log = runtime_.log; log != nullptr && state.phase == Checkpoint::Phase::working) {
      LINEMILL_DEBUG(*log, "checkpoint at byte {} of input {}", next.offset, next.input + 1);
    }
  }

  void await_saver() {
    if (saver_.joinable()) saver_.join();
  }

  const std::unique_ptr<Sink> sink_;
  const Staging& staging_;
  const Checkpoint& checkpoint_;
  const Checkpoint::Phase next_;
  const std::chrono::milliseconds least_gap_;
  Runtime& runtime_;

  Turnstile entering_;
  std::shared_mutex writing_;
  std::atomic<bool> has_gap_ = false;  // a batch's write has failed
  Clock::time_point last_saved_;
  std::optional<Account> final_account_;
  os::File unsynced_;
  std::thread saver_;
};

}  // namespace

std::unique_ptr<Sink> make_checkpointing_sink(std::unique_ptr<Sink> sink, const Staging& staging,
                                              const Checkpoint& checkpoint, Checkpoint::Phase next,
                                              std::chrono::milliseconds interval,
                                              Runtime& runtime) {
  return std::make_unique<CheckpointingSink>(std::move(sink), staging, checkpoint, next, interval,
                                             runtime);
}

}  // namespace linemill
