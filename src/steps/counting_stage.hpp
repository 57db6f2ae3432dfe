#pragma once

#include "format/snapshot.hpp"
#include "steps/stage.hpp"

namespace linemill {

// Numbers the records that reach a step. Copies share the count, so a fork can be a copy.
class RecordCounter {
 public:
  explicit RecordCounter(Gate& gate) : shared_(std::make_shared<Shared>(gate)) {}

  // Takes a turn, counts `size` records for this batch, and returns how many came before it.
  std::uint64_t count(Batch& batch, std::uint64_t size) const {
    const auto turn = shared_->order.enter(batch.ticket);
    if (batch.snapshot) batch.snapshot->stages.push_back(encode(shared_->records + size));
    return std::exchange(shared_->records, shared_->records + size);
  }

  void restore(std::span<const std::string>& states) const {
    if (!states.empty()) decode(take_first(states), shared_->records);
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
    void apply(Batch& batch) override { work_(batch, counter_.count(batch, batch.size())); }
    void restore(std::span<const std::string>& states) override { counter_.restore(states); }
    bool is_ordered() const override { return true; }

   private:
    RecordCounter counter_;
    Work work_;
  };
  return std::make_unique<Counting>(context.gate, std::move(work));
}

}  // namespace linemill
