// --where and --where-in.

#include "base/error.hpp"
#include "steps/condition.hpp"
#include "steps/key_set.hpp"
#include "steps/list_file.hpp"
#include "steps/search/regex.hpp"
#include "steps/table_stage.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

// Keeps the records by one field. `Shared` has the field and what it is tested against; `Test` is a
// worker's means of testing, made from that and the layout.
template <class Shared, class Test>
class FieldFilter final : public TableStage {
 public:
  FieldFilter(std::shared_ptr<const Shared> shared, Budget& budget)
      : shared_(std::move(shared)), budget_(budget), scratch_(budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<FieldFilter>(shared_, budget_);
  }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    reader_ = row_format(layout).reader(layout, shared_->field.select(layout), budget_);
    test_.emplace(*shared_, layout, budget_);
    return std::nullopt;
  }

  void process(Batch& batch) override {
    RowReader& reader = *reader_;
    reader.start(batch);
    batch.keep_if([&](std::size_t index) {
      const Cell& cell = reader.row(index)[0];
      return test_->passes(cell.value(scratch_), cell, batch, index);
    });
  }

  std::shared_ptr<const Shared> shared_;
  Budget& budget_;
  Buffer<char> scratch_;
  std::unique_ptr<RowReader> reader_;
  std::optional<Test> test_;
};

struct Where {
  Where(std::string_view text, const TextOptions& options)
      : condition(Condition::parse(text)), field(FieldList::of_one(condition.field)) {
    if (condition.is_search()) regex.emplace(condition.value, options);
  }

  Condition condition;
  FieldList field;
  std::optional<Regex> regex;
};

struct Compare {
  Compare(const Where& where, const Layout& layout, Budget& /*budget*/)
      : comparison(where.condition, layout.has_decimal_commas()) {}

  bool passes(std::string_view value, const Cell& cell, Batch& batch, std::size_t index) const {
    const Comparison::Verdict verdict = comparison.judge(value, cell.is_null());
    if (verdict > Comparison::Verdict::yes) [[unlikely]] {
      batch.reject(index, comparison.complaint(verdict, value));
    }
    return verdict == Comparison::Verdict::yes;
  }

  Comparison comparison;
};

struct Search {
  Search(const Where& where, const Layout& /*layout*/, Budget& budget)
      : matcher(*where.regex, budget), wanted(where.condition.op == Condition::Operator::matches) {}

  bool passes(std::string_view value, const Cell& /*cell*/, Batch& batch, std::size_t index) {
    if (batch.stop() && batch.stop()->place <= batch.place_of(index)) return false;
    try {
      return matcher.matches(value) == wanted;
    } catch (const Error& error) {
      batch.stop_at({batch.place_of(index), error.what(), {}});
      return false;
    }
  }

  Matcher matcher;
  bool wanted;
};

struct WhereIn {
  WhereIn(const Step& step, const StageContext& context)
      : field(FieldList::of_one(step.arguments[0])), keys(context.budget) {
    ListEntries entries(*step.list, context.text.eol);
    for (auto entry = entries.next(); !entry.empty(); entry = entries.next()) {
      keys.insert(entry, KeySet::hash(entry));
    }
  }

  FieldList field;
  KeySet keys;
};

struct LookUp {
  LookUp(const WhereIn& where, const Layout& /*layout*/, Budget& /*budget*/) : keys(where.keys) {}

  bool passes(std::string_view value, const Cell& /*cell*/, Batch& /*batch*/,
              std::size_t /*index*/) const {
    return keys.find(value, KeySet::hash(value)).has_value();
  }

  const KeySet& keys;
};

std::unique_ptr<Stage> make_where(const Step& step, const StageContext& context) {
  const auto where = std::make_shared<const Where>(step.arguments[0], context.text);
  if (where->regex) return std::make_unique<FieldFilter<Where, Search>>(where, context.budget);
  return std::make_unique<FieldFilter<Where, Compare>>(where, context.budget);
}

std::unique_ptr<Stage> make_where_in(const Step& step, const StageContext& context) {
  return std::make_unique<FieldFilter<WhereIn, LookUp>>(
      std::make_shared<const WhereIn>(step, context), context.budget);
}

}  // namespace

extern const StepKind kWhere{"where", "CONDITION",
                             "keep the records for which 'FIELD OP VALUE' holds", make_where,
                             StepKind::Scope::fields};
extern const StepKind kWhereIn{"where-in", "FIELD FILE",
                               "keep the records whose field is a line of FILE", make_where_in,
                               StepKind::Scope::fields};

}  // namespace linemill
