#include "steps/search/prefilter.hpp"

#include <algorithm>
#include <limits>

#include "base/numbers.hpp"

namespace linemill {
namespace {

constexpr std::size_t kSampleSize = 16 * kKiB;

// Rough costs in nanoseconds, which need only be in proportion.
constexpr double kSimpleProbePerByte = 0.01;
constexpr double kClassProbePerByte = 0.04;
constexpr double kPerMark = 15;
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

}  // namespace

Prefilter::Prefilter(std::span<const Requirement> requirements, Budget& budget)
    : requirements_(requirements), bitmap_(budget) {}

bool Prefilter::scan(std::string_view text) {
  if (!has_needles()) return true;
  if (text.empty()) return false;
  if (scanned_ >= next_tuning_) {
    tune(text.substr((text.size() - std::min(text.size(), kSampleSize)) / 2, kSampleSize));
    next_tuning_ = scanned_ + std::min<std::uint64_t>(64 * (scanned_ + text.size()), 256 * kMiB);
  }
  scanned_ += text.size();
  text_ = text;
  std::uint64_t* const bitmap = bitmap_.reserve(simd::bitmap_words(text.size()));
  is_exact_ = chosen_->is_exact;
  bool any = false;
  for (const Search& search : searches_) {
    const auto how = any ? simd::Marking::add : simd::Marking::anew;
    if (!simd::mark(text, search.probes, bitmap, how)) continue;
    any = true;
    if (search.is_exception) is_exact_ = false;
  }
  return any;
}

void Prefilter::tune(std::string_view sample) {
  double lowest = std::numeric_limits<double>::infinity();
  for (const Requirement& requirement : requirements_) {
    std::vector<Search> searches;
    for (const Needle& needle : requirement.needles) searches.push_back({&needle, {}, false});
    for (const Needle& needle : requirement.exceptions) searches.push_back({&needle, {}, true});
    double cost = 0;
    for (Search& search : searches) {
      cost += plan(search, sample, requirement.is_exact && !search.is_exception);
    }
    if (cost >= lowest) continue;
    lowest = cost;
    chosen_ = &requirement;
    searches_ = std::move(searches);
  }
}

// Chooses the search's probes, and returns what it would cost on the sample.
double Prefilter::plan(Search& search, std::string_view sample, bool is_exact) {
  Evidence evidence(*search.needle, sample);
  std::vector<simd::Probe>& probes = search.probes;
  const auto probe_cost = [&] {
    const bool simple = std::ranges::all_of(probes, &simd::Probe::is_simple);
    return (simple ? kSimpleProbePerByte : kClassProbePerByte) * sample.size();
  };
  while (evidence.has_probes() && probes.size() < simd::Probe::kMostAtOnce) {
    // Two at least, since a byte that the sample lacks may be common elsewhere.
    if (probes.size() >= 2 && evidence.false_marks() * kPerMark <= probe_cost()) break;
    probes.push_back(evidence.take_best_probe());
  }
  // A needle that the sample lacks is taken to be the rarer, the longer it is.
  const double matches = evidence.matches() + 1.0 / search.size();
  return (probes.size() + 1) * probe_cost() + evidence.false_marks() * kPerMark +
         matches * (is_exact ? kPerMark : kPerPcreCall);
}

}  // namespace linemill
