// --number.

#include "steps/counting_stage.hpp"
#include "steps/table_stage.hpp"
#include "table/projection.hpp"

namespace linemill {
namespace {

class Number final : public TableStage {
 public:
  explicit Number(Gate& gate) : counter_(gate) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Number>(*this); }
  bool is_ordered() const override { return true; }
  void restore(std::span<const std::string>& states) override { counter_.restore(states); }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    Layout numbered = layout;
    drop_fillers(numbered.top);
    row_format(layout).add_number_column(numbered);
    return numbered;
  }

  void process(Batch& batch) override {
    const std::uint64_t before = counter_.count(batch, batch.size());
    if (batch.layout) row_format(input_layout()).number(batch, input_layout(), before);
    drop_fillers(batch.notes.asides);
  }

  RecordCounter counter_;
};

std::unique_ptr<Stage> make_number(const Step& /*step*/, const StageContext& context) {
  return std::make_unique<Number>(context.gate);
}

}  // namespace

extern const StepKind kNumber{"number",
                              "",
                              "put each record's number and a tab in front",
                              make_number,
                              StepKind::Scope::records,
                              StepKind::Needs::their_number};

}  // namespace linemill
