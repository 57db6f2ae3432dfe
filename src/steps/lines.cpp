// --lines and --head.

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "format/position_list.hpp"
#include "steps/counting_stage.hpp"

namespace linemill {
namespace {

// Records from `start`, counted from 0, up to but not including `stop`.
struct Run {
  std::uint64_t start;
  std::uint64_t stop;
};

// Ascending and apart.
std::vector<Run> parse_runs(std::string_view text) {
  using Kind = PositionList::Position::Kind;
  const PositionList list(text);
  // An open range is parsed as ending at "r1", so the text tells the two apart.
  if (text.find_first_of("ro") != std::string_view::npos) {
    fail_usage("the number of records is not known in advance; use N, N-M, N- or -M");
  }
  std::vector<Run> listed;
  for (const auto& [first, last] : list.ranges()) {
    const bool open = last.kind == Kind::from_end;
    listed.push_back(
        {first.number - 1, open ? std::numeric_limits<std::uint64_t>::max() : last.number});
  }
  std::sort(listed.begin(), listed.end(), [](Run a, Run b) { return a.start < b.start; });
  std::vector<Run> runs;
  for (const Run run : listed) {
    if (runs.empty() || run.start > runs.back().stop) runs.push_back(run);
    runs.back().stop = std::max(runs.back().stop, run.stop);
  }
  return runs;
}

void keep_runs(const std::vector<Run>& runs, Batch& batch, std::uint64_t before) {
  // Even a job that wants no record waits for the header.
  if (!batch.layout) return;
  const std::uint64_t after = before + batch.size();
  const std::uint64_t end = runs.back().stop;
  if (end <= after) batch.finish_after(end - std::min(end, before));

  auto run =
      std::partition_point(runs.begin(), runs.end(), [&](Run each) { return each.stop <= before; });
  // Most batches lie wholly inside or outside a run, and need not have their lines found.
  if (run == runs.end() || run->start >= after) return batch.keep_first(0);
  if (run->start <= before && run->stop >= after) return;
  batch.keep_if([&](std::size_t i) {
    if (run != runs.end() && run->stop == before + i) ++run;
    return run != runs.end() && run->start <= before + i;
  });
}

std::unique_ptr<Stage> make_runs(std::vector<Run> listed, const StageContext& context) {
  return make_counting_stage(context, [runs = std::move(listed)](Batch& batch, auto before) {
    keep_runs(runs, batch, before);
  });
}

std::unique_ptr<Stage> make_lines(const Step& step, const StageContext& context) {
  return make_runs(parse_runs(step.arguments[0]), context);
}

std::unique_ptr<Stage> make_head(const Step& step, const StageContext& context) {
  const auto count = parse_count(step.arguments[0]);
  if (!count) fail_usage("not a whole number");
  return make_runs({{0, *count}}, context);
}

}  // namespace

extern const StepKind kLines{"lines",
                             "LIST",
                             "keep the records with these numbers",
                             make_lines,
                             StepKind::Scope::records,
                             StepKind::Needs::their_number};
extern const StepKind kHead{"head",
                            "N",
                            "keep the first N records, and stop reading",
                            make_head,
                            StepKind::Scope::records,
                            StepKind::Needs::their_number};

}  // namespace linemill
