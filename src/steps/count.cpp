// --count.

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

class Count final : public Stage {
 public:
  Count(bool adds_counts, const StageContext& context)
      : adds_counts_(adds_counts), eol_(ending_byte(context.text.eol)), counter_(context.gate) {}

  std::unique_ptr<Stage> fork() const override { return std::make_unique<Count>(*this); }
  bool is_ordered() const override { return true; }
  void restore(std::span<const std::string>& states) override { counter_.restore(states); }

  void apply(Batch& batch) override {
    const std::uint64_t size = adds_counts_ ? sum_of(batch.lines()) : batch.size();
    const std::uint64_t total = counter_.count(batch, size) + size;
    batch.keep_first(0);
    batch.notes.asides.clear();
    batch.layout.reset();
    if (!batch.ends_well()) return;
    Layout layout;
    layout.input_name = "the count";
    layout.is_total = true;
    batch.layout = std::make_shared<const Layout>(std::move(layout));
    const std::string line = fmt::format("{}{}", total, eol_);
    batch.spare_stops(1)[0] = line.copy(batch.spare_text(line.size()), line.size());
    batch.assign_summary(1);
    batch.end_all_with(eol_);
  }

 private:
  static std::uint64_t sum_of(const Lines& lines) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < lines.count; ++i) {
      const auto count = parse_count(lines.content(i));
      if (!count) fail("a shard's count is no number");
      sum += *count;
    }
    return sum;
  }

  bool adds_counts_;
  char eol_;
  RecordCounter counter_;
};

template <bool kAddsCounts>
std::unique_ptr<Stage> make_count(const Step& /*step*/, const StageContext& context) {
  return std::make_unique<Count>(kAddsCounts, context);
}

constexpr StepKind kInShard{"count in a shard", "", "", make_count<false>};
constexpr StepKind kInMerge{"count in a merge", "", "", make_count<true>};

}  // namespace

extern const StepKind kCount{"count",
                             "",
                             "write only the number of records",
                             make_count<false>,
                             StepKind::Scope::records,
                             StepKind::Needs::their_number,
                             false,
                             &kInShard,
                             &kInMerge};

}  // namespace linemill
