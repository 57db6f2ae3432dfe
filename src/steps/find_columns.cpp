// The step before a conversion whose columns only the first record can tell.

#include <set>

#include "format/snapshot.hpp"
#include "steps/stage.hpp"
#include "table/conversion.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

// A record tells each column once, though --fields may have asked for one twice.
bool names_the_same(const std::vector<std::string>& a, const std::vector<std::string>& b) {
  return a.size() < b.size() && std::set(a.begin(), a.end()) == std::set(b.begin(), b.end());
}

class ColumnFinder final : public Stage {
 public:
  struct Shared {
    explicit Shared(Gate& gate) : order(gate) {}
    Turnstile order;
    std::optional<std::vector<std::string>> columns;
    std::shared_ptr<const Layout> layout;  // with those
  };

  ColumnFinder(Conversion conversion, const StageContext& context)
      : conversion_(conversion),
        shared_(std::make_shared<Shared>(context.gate)),
        budget_(&context.budget) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<ColumnFinder>(*this); }
  bool is_ordered() const override { return true; }

  void restore(std::span<const std::string>& states) override {
    if (!states.empty()) decode(take_first(states), shared_->columns);
  }

  void apply(Batch& batch) override {
    const auto turn = shared_->order.enter(batch.ticket);
    if (batch.layout && conversion_.changes(*batch.layout)) relabel(batch);
    if (batch.snapshot) batch.snapshot->stages.push_back(encode(shared_->columns));
  }

 private:
  void relabel(Batch& batch) const {
    Shared& shared = *shared_;
    if (!shared.columns) shared.columns = find(batch);
    if (shared.columns && !shared.layout) {
      auto layout = std::make_shared<Layout>(*batch.layout);
      layout->columns = *shared.columns;
      shared.layout = std::move(layout);
    }
    batch.layout = shared.layout;
    if (!batch.layout) batch.notes.asides.clear();
  }

  std::optional<std::vector<std::string>> find(Batch& batch) const {
    const Layout& layout = *batch.layout;
    const Lines lines = batch.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      if (auto columns = row_format(layout).columns_of(layout, lines.content(i), *budget_)) {
        return names_the_same(*columns, layout.columns) ? layout.columns : columns;
      }
      batch.reject(i, why_no_columns(layout));
    }
    if (batch.ends_well() && !batch.input_goes_on) return layout.columns;
    return std::nullopt;
  }

  Conversion conversion_;
  std::shared_ptr<Shared> shared_;
  Budget* budget_;
};

std::unique_ptr<Stage> make_column_finder(const Step& step, const StageContext& context) {
  return std::make_unique<ColumnFinder>(Conversion::of(step.arguments[0], step.arguments[1]),
                                        context);
}

}  // namespace

extern const StepKind kFindColumns{"find-columns", "FORMAT HOW", "", make_column_finder};

}  // namespace linemill
