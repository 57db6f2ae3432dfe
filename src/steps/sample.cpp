// --sample.

#include <charconv>

#include "base/error.hpp"
#include "base/random.hpp"
#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

double parse_rate(std::string_view text) {
  const bool percent = text.ends_with('%');
  const char* const end = text.data() + text.size() - (percent ? 1 : 0);
  double rate = -1;
  const bool whole = std::from_chars(text.data(), end, rate).ptr == end;
  if (percent) rate /= 100;
  if (!whole || !(rate >= 0 && rate <= 1)) fail_usage("not a chance from 0 to 1, like 0.01 or 1%");
  return rate;
}

std::unique_ptr<Stage> make_sample(const Step& step, const StageContext& context) {
  const auto threshold = static_cast<std::uint64_t>(parse_rate(step.arguments[0]) * 0x1p63);
  return make_counting_stage(context, [threshold, seed = step.seed](Batch& batch, auto before) {
    batch.keep_if([&](std::size_t i) { return nth_random(seed, before + i) >> 1 < threshold; });
  });
}

}  // namespace

extern const StepKind kSample{"sample",
                              "RATE",
                              "keep each record with this chance, from 0 to 1",
                              make_sample,
                              StepKind::Scope::records,
                              StepKind::Needs::their_number_if_seeded};

}  // namespace linemill
