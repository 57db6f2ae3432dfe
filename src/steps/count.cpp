// --count.

#include <fmt/core.h>

#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

std::unique_ptr<Stage> make_count(const Step& /*step*/, const StageContext& context) {
  return make_counting_stage(
      context, [eol = ending_byte(context.text.eol)](Batch& batch, std::uint64_t before) {
        const std::uint64_t total = before + batch.size();
        batch.keep_first(0);
        batch.notes.asides.clear();
        batch.layout.reset();
        if (!batch.ends_well()) return;
        Layout layout;
        layout.input_name = "the count";
        layout.is_total = true;
        batch.layout = std::make_shared<const Layout>(std::move(layout));
        const std::string line = fmt::format("{}{}", total, eol);
        batch.spare_stops(1)[0] = line.copy(batch.spare_text(line.size()), line.size());
        batch.assign_summary(1);
        batch.end_all_with(eol);
      });
}

}  // namespace

extern const StepKind kCount{"count", "", "write only the number of records", make_count};

}  // namespace linemill
