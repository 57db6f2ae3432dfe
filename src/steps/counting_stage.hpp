#pragma once

#include "steps/stage.hpp"

namespace linemill {

// Numbers the records that reach a step. Copies share the count, so a fork can be a copy.
class RecordCounter {
 public:
  explicit RecordCounter(Gate& gate) : shared_(std::make_shared<Shared>(gate)) {}

  // Takes a turn, and returns how many records came before this batch.
  std::uint64_t count(Batch& batch) const {
    const std::size_t size = batch.size();
    const auto turn = shared_->order.enter(batch.ticket);
    return std::exchange(shared_->records, shared_->records + size);
  }

 private:
  struct Shared {
    explicit Shared(Gate& gate) : order(gate) {}
    Turnstile order;
    std::uint64_t records = 0;
  };

  std::shared_ptr<Shared> shared_;
};

// A stage whose only need for order is to know its records' numbers. `work(batch, before)` runs
// outside the turn, and is given how many records came before the batch.
template <class Work>
std::unique_ptr<Stage> make_counting_stage(const StageContext& context, Work work) {
  class Counting final : public Stage {
   public:
    Counting(Gate& gate, Work each) : counter_(gate), work_(std::move(each)) {}
    std::unique_ptr<Stage> fork() const override { return std::make_unique<Counting>(*this); }
    void apply(Batch& batch) override { work_(batch, counter_.count(batch)); }
    bool is_ordered() const override { return true; }

   private:
    RecordCounter counter_;
    Work work_;
  };
  return std::make_unique<Counting>(context.gate, std::move(work));
}

}  // namespace linemill
