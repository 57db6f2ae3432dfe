// The step that --split-by implies. The sink reads the keys; this goes before it, so that a record
// without a usable one is a bad record like any other, with a line number and a place in --rejects.

#include "table/split_key.hpp"
#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"
#include "io/key_label.hpp"
#include "steps/table_stage.hpp"
#include "table/formats.hpp"
#include "table/row_format.hpp"

namespace linemill {
namespace {

class CheckKey final : public TableStage {
 public:
  CheckKey(SplitKey field, std::size_t room, Budget& budget)
      : field_(std::move(field)), room_(room), budget_(budget), scratch_(budget) {}

  std::unique_ptr<Stage> fork() const override {
    return std::make_unique<CheckKey>(field_, room_, budget_);
  }

 private:
  std::optional<Layout> bind(const Layout& layout, const Batch& /*batch*/) override {
    reader_ = row_format(layout).reader(layout, field_.select(layout), budget_);
    return std::nullopt;
  }

  void process(Batch& batch) override {
    constexpr std::size_t kLongestEscape = 3;
    constexpr std::size_t kLongestShown = 40;
    reader_->start(batch);
    for (std::size_t i = 0, count = batch.size(); i < count; ++i) {
      const Cell& cell = reader_->row(i)[0];
      if (kLongestEscape * cell.size < room_ || reader_->is_rejected(i)) continue;
      const std::string_view key = cell.value(scratch_);
      if (key.size() <= room_ && label_of_key(key).size() <= room_) continue;
      batch.reject(i,
                   fmt::format("the key '{}' is too long for a file name, where {} bytes are left",
                               printable(abridged(key, kLongestShown)), room_));
    }
  }

  SplitKey field_;
  std::size_t room_;
  Budget& budget_;
  Buffer<char> scratch_;
  std::unique_ptr<RowReader> reader_;
};

std::unique_ptr<Stage> make_check_key(const Step& step, const StageContext& context) {
  return std::make_unique<CheckKey>(
      SplitKey(step.arguments[0], format_named(step.arguments[2]).value_or(Format{})),
      parse_count(step.arguments[1]).value_or(0), context.budget);
}

}  // namespace

extern const StepKind kSplitKey{"split-by", "FIELD ROOM FORMAT", "", make_check_key,
                                StepKind::Scope::fields};

}  // namespace linemill
