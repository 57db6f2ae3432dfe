#include "steps/own.hpp"

#include "base/error.hpp"
#include "format/rewrite.hpp"
#include "steps/table_stage.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

class OwnStage final : public TableStage, private detail::FieldSource {
 public:
  OwnStage(const Step& step, std::shared_ptr<Turnstile> order, Gate& gate, Budget& budget)
      : step_(step),
        order_(std::move(order)),
        gate_(gate),
        budget_(budget),
        kept_(budget),
        values_(step.own_fields.size()) {
    for (std::size_t i = 0; i < values_.size(); ++i) scratch_.emplace_back(budget);
  }

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<OwnStage>(step_, order_, gate_, budget_);
  }

  bool is_ordered() const override { return order_ != nullptr; }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    if (step_.own_rewrite && !row_format(layout).is_text()) {
      fail_usage("a rewriting step would corrupt binary records; convert with --to first");
    }
    if (!values_.empty()) {
      reader_ = row_format(layout).reader(
          layout, FieldList::of_names(step_.own_fields).select(layout), budget_);
    }
    return std::nullopt;
  }

  void process(Batch& batch) override {
    batch_ = &batch;
    batch.lines();
    if (reader_) reader_->start(batch);
    const auto turn = order_ ? order_->enter(batch.ticket) : Turnstile::Turn(nullptr, {});
    if (step_.own_filter) {
      apply_filter(batch);
    } else {
      BatchRewrite(batch).run([&](detail::Rewrite& rewrite) { step_.own_rewrite(rewrite, *this); });
    }
    // Code with state is not called again after it has thrown.
    if (batch.stop()) gate_.close_from(batch.ticket.sequence + 1);
  }

  const Fields* fields_of(std::size_t index) override {
    if (reader_) {
      const Row row = reader_->row(index);
      const auto& stop = batch_->stop();
      if (reader_->is_rejected(index) || (stop && stop->place <= batch_->place_of(index)))
        return nullptr;
      for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = row[i].value(scratch_[i]);
    }
    return &(fields_ = {batch_->lines().content(index), step_.own_fields, values_});
  }

  void apply_filter(Batch& batch) {
    std::uint8_t* const kept = kept_.reserve(batch.size());
    std::size_t done = 0;
    try {
      step_.own_filter(batch.lines(), *this, kept, done);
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

  std::unique_ptr<RowReader> reader_;
  Batch* batch_ = nullptr;
  std::vector<std::string_view> values_;
  std::vector<Buffer<char>> scratch_;
  Fields fields_;
};

}  // namespace

std::unique_ptr<Stage> make_own_stage(const Step& step, const StageContext& context) {
  auto order = step.in_order ? std::make_shared<Turnstile>(context.gate) : nullptr;
  return std::make_unique<OwnStage>(step, std::move(order), context.gate, context.budget);
}

}  // namespace linemill
