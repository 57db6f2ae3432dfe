#pragma once

#include <memory>

#include "base/error.hpp"
#include "steps/search/prefilter.hpp"
#include "steps/search/regex.hpp"

namespace linemill {

// One worker's means of searching batches for a pattern: the prefilter rules out most records, the
// automaton decides the rest, and PCRE2 finds where the matches are. A copy shares only the
// pattern.
class LineSearch {
 public:
  LineSearch(std::shared_ptr<const Regex> regex, Budget& budget)
      : regex_(std::move(regex)),
        budget_(budget),
        rare_needles_(budget),
        prefilter(regex_->requirements(), budget),
        matcher(*regex_, budget) {}
  LineSearch(const LineSearch& other) : LineSearch(other.regex_, other.budget_) {}

  Budget& budget() const { return budget_; }

  // Whether the batch may hold a match. If it does not, its lines need never be found.
  bool scan(Batch& batch) { return prefilter.scan(batch.text()); }

  // The same for a step that keeps only records that match. It may already drop some others.
  bool scan_to_keep(Batch& batch);

  // After either, calls `visit(index, offset)` for each record that may hold a match, as the
  // prefilter does. If that throws an Error, the job ends at that record.
  template <class Visit>
  void for_each_candidate(Batch& batch, Visit visit) {
    lines_ = batch.lines();
    known_ascii_ = batch.is_ascii();
    is_certain_ = prefilter.is_exact();
    const bool sifts = !is_certain_ && matcher.automaton().is_usable() && !rests();
    std::size_t current = 0;
    std::size_t waiting = 0;
    const auto visit_waiting = [&] {
      is_certain_ = sift(waiting);
      for (const Candidate& each : std::span(candidates_, std::exchange(waiting, 0))) {
        if (each.has_match || !is_certain_) visit(current = each.index, each.offset);
      }
    };
    try {
      prefilter.for_each_candidate(lines_, [&](std::uint32_t index, std::uint32_t offset) {
        if (!sifts) return visit(current = index, offset);
        candidates_[waiting++] = {index, offset, false};
        if (waiting == kGroupSize) visit_waiting();
      });
      if (waiting > 0) visit_waiting();
    } catch (const Error& error) {
      batch.stop_at({batch.place_of(current), error.what(), {}});
    }
  }

  // These are for the candidates of for_each_candidate().
  bool has_match(std::size_t index) { return is_certain_ || find_match(index); }
  // Has the matcher look for the record's first match.
  bool find_match(std::size_t index) {
    found_again_ += is_certain_ ? 1 : 0;
    return matcher.matches(lines_.content(index), known_ascii_);
  }

 private:
  struct Candidate {
    std::uint32_t index;
    std::uint32_t offset;
    bool has_match;
  };

  static constexpr std::size_t kGroupSize = 256;

  // Where the matcher is needed anyway for most candidates, only some batches are sifted.
  bool rests();
  // Has the automaton decide the first `count` candidates. False if it cannot.
  bool sift(std::size_t count);
  Automaton::Stretch stretch_around(std::size_t needle, std::size_t extra,
                                    std::uint32_t candidate) const;

  std::shared_ptr<const Regex> regex_;
  Budget& budget_;
  Buffer<std::uint32_t> rare_needles_;
  Candidate candidates_[kGroupSize] = {};
  std::size_t reach_ = 0;  // how far from its needle a match and its neighbours can lie
  std::size_t sifted_ = 0;
  std::size_t found_again_ = 0;  // of those
  int batches_to_rest_ = 0;
  Lines lines_;
  bool known_ascii_ = false;
  bool is_certain_ = false;

 public:
  Prefilter prefilter;
  Matcher matcher;
};

}  // namespace linemill
