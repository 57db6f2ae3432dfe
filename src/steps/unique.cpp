// --unique and --unique-by.

#include "steps/keys.hpp"
#include "steps/table_stage.hpp"

namespace linemill {
namespace {

class Unique final : public TableStage {
 public:
  Unique(std::optional<FieldList> fields, std::shared_ptr<KnownKeys> known,
         const StageContext& context)
      : fields_(std::move(fields)),
        known_(std::move(known)),
        context_(context),
        keys_(context.budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<Unique>(fields_, known_, context_);
  }
  bool is_ordered() const override { return true; }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    if (fields_) keys_.use_fields(layout, fields_->select(layout));
    return std::nullopt;
  }

  void process(Batch& batch) override {
    keys_.read(batch);
    keys_.insert_into(*known_, batch, fields_ ? "unique-by" : "unique", false);
    batch.keep_if([&](std::size_t index) { return keys_.was_new(index); });
  }

  std::optional<FieldList> fields_;
  std::shared_ptr<KnownKeys> known_;
  StageContext context_;
  BatchKeys keys_;
};

std::unique_ptr<Stage> make_unique_stage(const Step& step, const StageContext& context) {
  std::optional<FieldList> fields;
  if (!step.arguments.empty()) fields.emplace(step.arguments[0]);
  return std::make_unique<Unique>(std::move(fields), std::make_shared<KnownKeys>(context), context);
}

}  // namespace

extern const StepKind kUnique{"unique",
                              "",
                              "keep the first of each distinct record",
                              make_unique_stage,
                              StepKind::Scope::records,
                              StepKind::Needs::their_keys};
extern const StepKind kUniqueBy{"unique-by",
                                "FIELDS",
                                "keep the first record of each key",
                                make_unique_stage,
                                StepKind::Scope::fields,
                                StepKind::Needs::their_keys};

}  // namespace linemill
