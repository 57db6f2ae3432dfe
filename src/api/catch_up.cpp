#include "api/catch_up.hpp"

#include <algorithm>

namespace linemill {
namespace {

// Keeps nothing but the states of the stages.
class CatchingUp final : public Sink {
 public:
  CatchingUp(std::vector<std::string>& states, bool needs_only_columns, Runtime& runtime)
      : states_(states),
        needs_only_columns_(needs_only_columns),
        runtime_(runtime),
        order_(runtime.gate) {}

  std::unique_ptr<Drain> drain() override { return std::make_unique<Keeper>(*this); }

 private:
  struct Keeper final : Drain {
    explicit Keeper(CatchingUp& owner) : sink(owner) {}

    void write(Batch& batch) override {
      const auto turn = sink.order_.enter(batch.ticket);
      if (!batch.snapshot) return;
      sink.states_ = batch.snapshot->stages;
      if (sink.needs_only_columns_ && batch.layout)
        sink.runtime_.end_at(batch.ticket.sequence, nullptr);
    }

    CatchingUp& sink;
  };

  std::vector<std::string>& states_;
  const bool needs_only_columns_;
  Runtime& runtime_;
  Turnstile order_;
};

}  // namespace

std::vector<std::string> states_at(Place place, Job job, const Control& control) {
  const bool counts = job.seed && std::ranges::any_of(job.steps, draws);
  if (!takes_columns_from_first_record(job)) {
    if (!counts) return {};
    while (!draws(job.steps.back())) job.steps.pop_back();
    job.to.reset();
  }
  job.processes.reader_writer = false;
  job.processes.transport.reset();
  job.processes.processors = 0;
  std::vector<std::string> states;
  Pass pass = Pass::over_files(std::move(job));
  pass.course.end = place;
  pass.course.snapshot_interval = std::chrono::milliseconds(0);
  pass.course.stores_batches = true;
  pass.make_sink = [&](const Pass&, Runtime& runtime, Staging*) {
    return std::make_unique<CatchingUp>(states, !counts, runtime);
  };
  run_pass(std::move(pass), without_progress(control));
  return states;
}

}  // namespace linemill
