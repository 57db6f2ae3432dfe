// --fields, --drop-fields, and the conversion between formats, which is a choice of all fields.

#include "steps/fields.hpp"

#include "base/error.hpp"
#include "format/snapshot.hpp"
#include "steps/table_stage.hpp"
#include "table/formats.hpp"
#include "table/projection.hpp"

namespace linemill {
namespace {

struct Conversion {
  Format to;
  bool is_named;  // by --to, and not just by the output's name

  bool changes(const Layout& layout) const {
    if (layout.is_total || (!is_named && layout.format == Format::plain)) return false;
    return to != layout.format || (is_named && to == Format::csv && layout.separator != ",");
  }
};

Conversion conversion_of(const Step& step) {
  const auto format = format_named(step.arguments[0]);
  if (!format || format == Format::plain) fail_usage("nothing converts to plain text");
  return {*format, step.arguments[1] == "named"};
}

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

// Where a conversion needs columns that only the first record can tell, finds them, in order.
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
        return columns;
      }
      batch.reject(i, layout.format == Format::jsonl ? "the record is not a valid JSON object"
                                                     : "the record's fields cannot be read");
    }
    if (batch.ends_well() && !batch.input_goes_on) return layout.columns;
    return std::nullopt;
  }

  Conversion conversion_;
  std::shared_ptr<Shared> shared_;
  Budget* budget_;
};

template <bool kInvert>
std::unique_ptr<Stage> make_fields(const Step& step, const StageContext& context) {
  return std::make_unique<Reshape>(Reshape::Plan{FieldList(step.arguments[0]), kInvert, {}},
                                   context);
}

std::unique_ptr<Stage> make_conversion(const Step& step, const StageContext& context) {
  Reshape::Plan plan{{}, false, conversion_of(step)};
  if (!step.arguments[2].empty()) plan.fields.emplace(step.arguments[2]);
  return std::make_unique<Reshape>(std::move(plan), context);
}

std::unique_ptr<Stage> make_column_finder(const Step& step, const StageContext& context) {
  return std::make_unique<ColumnFinder>(conversion_of(step), context);
}

}  // namespace

using Scope = StepKind::Scope;
extern const StepKind kFields{"fields", "FIELDS", "keep these fields, in the order written",
                              make_fields<false>, Scope::fields};
extern const StepKind kDropFields{"drop-fields", "FIELDS", "keep all other fields",
                                  make_fields<true>, Scope::fields};
extern const StepKind kTo{"to", "FORMAT HOW FIELDS", "", make_conversion, Scope::fields};
extern const StepKind kFindColumns{"find-columns", "FORMAT HOW", "", make_column_finder};

bool takes_columns_from_first_record(const Job& job) {
  std::vector<Step> steps = job.steps;
  plan_conversion(job, steps);
  return steps.size() > 1 && steps[steps.size() - 2].name == kFindColumns.name;
}

void plan_conversion(const Job& job, std::vector<Step>& steps) {
  const auto to = job.to ? job.to : format_of_path(job.output);
  if (!to) return;
  const std::string_view name = name_of(*to);
  const std::string_view how = job.to ? "named" : "implied";
  // Choosing and converting in one go spares a second reading of each record.
  const bool fuses = !steps.empty() && steps.back().name == kFields.name &&
                     !steps.back().is_served && steps.back().arguments.size() == 1 &&
                     !steps.back().arguments[0].empty() && *to != Format::records;
  std::string fields;
  if (fuses) {
    fields = std::move(steps.back().arguments[0]);
    steps.pop_back();
  } else if (*to == Format::records ||
             (*to != Format::jsonl && input_format(job) == Format::jsonl)) {
    steps.push_back(step(std::string(kFindColumns.name), name, how));
  }
  steps.push_back(step(std::string(kTo.name), name, how, fields));
}

}  // namespace linemill
