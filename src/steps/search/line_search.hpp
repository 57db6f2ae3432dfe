#pragma once

#include <memory>

#include "base/error.hpp"
#include "steps/search/prefilter.hpp"
#include "steps/search/regex.hpp"

namespace linemill {

// One worker's means of searching batches for a pattern. A copy shares only the pattern.
class LineSearch {
 public:
  LineSearch(std::shared_ptr<const Regex> regex, Budget& budget)
      : regex_(std::move(regex)),
        budget_(budget),
        prefilter(regex_->requirements(), budget),
        matcher(*regex_, budget) {}
  LineSearch(const LineSearch& other) : LineSearch(other.regex_, other.budget_) {}

  Budget& budget() const { return budget_; }

  // Whether the batch may hold a match. If it does not, its lines need never be found.
  bool scan(Batch& batch) { return prefilter.scan(batch.text()); }

  // After scan(), calls `visit(index, offset)` as the prefilter does. If that throws an Error, the
  // job ends at that record.
  template <class Visit>
  void for_each_candidate(Batch& batch, Visit visit) {
    lines_ = batch.lines();
    known_ascii_ = batch.is_ascii();
    std::size_t current = 0;
    try {
      prefilter.for_each_candidate(
          lines_, [&](std::size_t index, std::size_t offset) { visit(current = index, offset); });
    } catch (const Error& error) {
      batch.stop_at({batch.place_of(current), error.what(), {}});
    }
  }

  // During for_each_candidate(), has the matcher look for the record's first match.
  bool matches(std::size_t index) { return matcher.matches(lines_.content(index), known_ascii_); }

 private:
  std::shared_ptr<const Regex> regex_;
  Budget& budget_;
  Lines lines_;
  bool known_ascii_ = false;

 public:
  Prefilter prefilter;
  Matcher matcher;
};

}  // namespace linemill
