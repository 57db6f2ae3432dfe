#include "steps/own.hpp"

#include "format/rewrite.hpp"

namespace linemill {
namespace {

class OwnStage final : public Stage {
 public:
  OwnStage(const Step& step, std::shared_ptr<Turnstile> order, Gate& gate, Budget& budget)
      : step_(step), order_(std::move(order)), gate_(gate), budget_(budget), kept_(budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<OwnStage>(step_, order_, gate_, budget_);
  }

  void apply(Batch& batch) override {
    batch.lines();
    const auto turn = order_ ? order_->enter(batch.ticket) : Turnstile::Turn(nullptr, {});
    if (step_.own_filter) {
      apply_filter(batch);
    } else {
      BatchRewrite(batch).run(step_.own_rewrite);
    }
    // Code with state is not called again after it has thrown.
    if (batch.stop()) gate_.close_from(batch.ticket.sequence + 1);
  }

  bool is_ordered() const override { return order_ != nullptr; }

 private:
  void apply_filter(Batch& batch) {
    std::uint8_t* const kept = kept_.reserve(batch.size());
    std::size_t done = 0;
    try {
      step_.own_filter(batch.lines(), kept, done);
    } catch (...) {
      batch.fail(done, std::current_exception());
      batch.settle();
    }
    batch.keep_if([&](std::size_t i) { return kept[i] != 0; });
  }

  const Step& step_;
  std::shared_ptr<Turnstile> order_;
  Gate& gate_;
  Budget& budget_;
  Buffer<std::uint8_t> kept_;
};

}  // namespace

std::unique_ptr<Stage> make_own_stage(const Step& step, const StageContext& context) {
  auto order = step.in_order ? std::make_shared<Turnstile>(context.gate) : nullptr;
  return std::make_unique<OwnStage>(step, std::move(order), context.gate, context.budget);
}

}  // namespace linemill
