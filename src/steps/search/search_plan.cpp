#include "steps/search/search_plan.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace linemill {
namespace {

// Rough costs in nanoseconds, which need only be in proportion.
constexpr double kSimpleProbePerByte = 0.008;
constexpr double kClassProbePerByte = 0.03;
constexpr double kGroupProbePerByte = 0.018;
constexpr double kPerMark = 20;
constexpr double kPerPcreCall = 100;

// Where in a sample each byte of a needle holds.
class Evidence {
 public:
  Evidence(const Needle& needle, std::string_view sample)
      : words_(simd::bitmap_words(sample.size())),
        marks_(needle.size() * words_),
        survivors_(words_, ~std::uint64_t{0}) {
    std::vector<std::uint64_t> matches = survivors_;
    for (std::size_t i = 0; i < needle.size(); ++i) {
      const simd::Probe probe(needle[i], i);
      std::uint64_t* const marks = &marks_[i * words_];
      simd::mark(sample, {&probe, 1}, marks, simd::Marking::anew);
      unused_.push_back({probe, simd::count_common(marks, marks, words_)});
      narrow(matches, probe);
    }
    matches_ = simd::count_common(matches.data(), matches.data(), words_);
  }

  std::size_t matches() const { return matches_; }
  // The positions at which the probes taken so far hold, though the needle is not there.
  std::size_t false_marks() const { return left_ - matches_; }
  bool has_probes() const { return !unused_.empty(); }

  // The probe that rules out the most of those, and of equals the one with the rarest bytes.
  simd::Probe take_best_probe() {
    const auto rank = [&](const Option& option) {
      const std::size_t left = simd::count_common(survivors_.data(), marks(option.probe), words_);
      return std::tuple(left, !option.probe.is_simple, option.frequency);
    };
    const auto best = std::ranges::min_element(unused_, {}, rank);
    left_ = std::get<0>(rank(*best));
    const simd::Probe probe = best->probe;
    narrow(survivors_, probe);
    unused_.erase(best);
    return probe;
  }

 private:
  struct Option {
    simd::Probe probe;
    std::size_t frequency;
  };

  const std::uint64_t* marks(const simd::Probe& probe) const {
    return &marks_[probe.offset * words_];
  }

  void narrow(std::vector<std::uint64_t>& bitmap, const simd::Probe& probe) const {
    const std::uint64_t* const holds = marks(probe);
    for (std::size_t word = 0; word < words_; ++word) bitmap[word] &= holds[word];
  }

  std::size_t words_;
  std::vector<std::uint64_t> marks_;
  std::vector<std::uint64_t> survivors_;
  std::vector<Option> unused_;
  std::size_t matches_ = 0;
  std::size_t left_ = 0;
};

class Planner {
 public:
  Planner(const Requirement& requirement, std::string_view sample) : sample_(sample) {
    plan.requirement = &requirement;
    const double per_match = requirement.is_exact ? kPerMark : kPerPcreCall;
    for (const Needle& needle : requirement.needles) {
      plan.needles.push_back(plan_pass(needle, per_match));
    }
    if (requirement.needles.size() > 1) consider_one_pass(requirement.needles);
    for (const Needle& needle : requirement.exceptions) {
      plan.exceptions.push_back(plan_pass(needle, kPerPcreCall));
    }
  }

  double cost() const { return marking_cost_ + match_cost_; }

  SearchPlan plan;

 private:
  SearchPlan::Pass plan_pass(const Needle& needle, double per_match) {
    Evidence evidence(needle, sample_);
    SearchPlan::Pass probes;
    const auto probe_cost = [&] {
      const bool simple = std::ranges::all_of(probes, &simd::Probe::is_simple);
      return (simple ? kSimpleProbePerByte : kClassProbePerByte) * sample_.size();
    };
    while (evidence.has_probes() && probes.size() < simd::Probe::kMostAtOnce) {
      // Two at least, since a byte that the sample lacks may be common elsewhere.
      if (probes.size() >= 2 && evidence.false_marks() * kPerMark <= probe_cost()) break;
      probes.push_back(evidence.take_best_probe());
    }
    matches_ += evidence.matches();
    marking_cost_ += (probes.size() + 1) * probe_cost() + evidence.false_marks() * kPerMark;
    // A needle that the sample lacks is taken to be the rarer, the longer it is.
    match_cost_ += (evidence.matches() + 1.0 / needle.size()) * per_match;
    return probes;
  }

  // Needles of like size share a group, since a probe past a needle's end lets anything through.
  static std::vector<simd::GroupProbe> group_probes(Needles needles) {
    constexpr std::size_t kMostOffsets = 24;
    std::ranges::sort(needles, {}, &Needle::size);
    std::vector<simd::GroupProbe> probes(std::min(needles.back().size(), kMostOffsets));
    for (std::size_t offset = 0; offset < probes.size(); ++offset) {
      probes[offset].offset = offset;
      for (std::size_t i = 0; i < needles.size(); ++i) {
        probes[offset].allow(i * simd::GroupProbe::kGroups / needles.size(),
                             offset < needles[i].size() ? needles[i][offset] : ~simd::ByteSet());
      }
    }
    return probes;
  }

  void consider_one_pass(const Needles& needles) {
    std::vector<simd::GroupProbe> unused = group_probes(needles);
    std::vector<simd::GroupProbe> probes;
    std::vector<std::uint64_t> bitmap(simd::bitmap_words(sample_.size()));
    const auto marks_with = [&](const simd::GroupProbe& added) {
      probes.push_back(added);
      simd::mark(sample_, probes, bitmap.data());
      probes.pop_back();
      return simd::count_common(bitmap.data(), bitmap.data(), bitmap.size());
    };
    const double probe_cost = kGroupProbePerByte * sample_.size();
    double waste = std::numeric_limits<double>::infinity();
    while (!unused.empty() && probes.size() < simd::Probe::kMostAtOnce) {
      if (probes.size() >= 3 && waste <= probe_cost) break;
      std::vector<std::size_t> marks(unused.size());
      std::ranges::transform(unused, marks.begin(), marks_with);
      const auto best = std::ranges::min_element(marks) - marks.begin();
      waste = (marks[best] - std::min(marks[best], matches_)) * kPerMark;
      probes.push_back(unused[best]);
      unused.erase(unused.begin() + best);
    }
    if (probes.size() * probe_cost + waste >= marking_cost_) return;
    marking_cost_ = probes.size() * probe_cost + waste;
    plan.needles.clear();
    plan.together = std::move(probes);
  }

  std::string_view sample_;
  std::size_t matches_ = 0;
  double marking_cost_ = 0;
  double match_cost_ = 0;
};

}  // namespace

SearchPlan plan_search(std::span<const Requirement> requirements, std::string_view sample) {
  Planner best(requirements.front(), sample);
  for (const Requirement& requirement : requirements.subspan(1)) {
    Planner other(requirement, sample);
    if (other.cost() < best.cost()) best = std::move(other);
  }
  return std::move(best.plan);
}

}  // namespace linemill
