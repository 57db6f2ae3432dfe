// --count.

#include <fmt/core.h>

#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

void count_records(Batch& batch, std::uint64_t before) {
  const std::uint64_t total = before + batch.size();
  batch.preamble.clear();
  batch.keep_first(0);
  if (!batch.ends_well()) return;
  const std::string line = fmt::format("{}{}", total, batch.eol());
  batch.spare_stops(1)[0] = line.copy(batch.spare_text(line.size()), line.size());
  batch.assign_summary(1);
}

std::unique_ptr<Stage> make_count(const Step& /*step*/, const StageContext& context) {
  return make_counting_stage(context, &count_records);
}

}  // namespace

extern const StepKind kCount{"count", "", "write only the number of records", make_count};

}  // namespace linemill
