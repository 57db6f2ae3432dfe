// --fields, --drop-fields, and the conversion between formats, which is a choice of all fields.

#include "steps/table_stage.hpp"
#include "table/conversion.hpp"
#include "table/projection.hpp"

namespace linemill {
namespace {

class Reshape final : public TableStage {
 public:
  struct Plan {
    std::optional<FieldList> fields;
    bool invert = false;
    std::optional<Conversion> conversion;
  };

  Reshape(Plan plan, const StageContext& context) : plan_(std::move(plan)), context_(context) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<Reshape>(plan_, context_);
  }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    const bool converts = plan_.conversion && plan_.conversion->changes(layout);
    projection_.reset();
    if (!converts && !plan_.fields) return std::nullopt;
    projection_.emplace(
        layout, plan_.fields ? plan_.fields->select(layout, plan_.invert) : Selection::all(layout),
        converts ? std::optional(plan_.conversion->to) : std::nullopt,
        ending_byte(context_.text.eol), context_.budget);
    return projection_->layout();
  }

  void process(Batch& batch) override {
    if (projection_) projection_->apply(batch);
  }

  Plan plan_;
  StageContext context_;
  std::optional<Projection> projection_;
};

template <bool kInvert>
std::unique_ptr<Stage> make_fields(const Step& step, const StageContext& context) {
  return std::make_unique<Reshape>(Reshape::Plan{FieldList(step.arguments[0]), kInvert, {}},
                                   context);
}

std::unique_ptr<Stage> make_conversion(const Step& step, const StageContext& context) {
  Reshape::Plan plan{{}, false, Conversion::of(step.arguments[0], step.arguments[1])};
  if (!step.arguments[2].empty()) plan.fields.emplace(step.arguments[2]);
  return std::make_unique<Reshape>(std::move(plan), context);
}

}  // namespace

using Scope = StepKind::Scope;
extern const StepKind kFields{"fields", "FIELDS", "keep these fields, in the order written",
                              make_fields<false>, Scope::fields};
extern const StepKind kDropFields{"drop-fields", "FIELDS", "keep all other fields",
                                  make_fields<true>, Scope::fields};
extern const StepKind kTo{"to", "FORMAT HOW FIELDS", "", make_conversion, Scope::fields};

}  // namespace linemill
