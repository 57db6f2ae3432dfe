#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "format/batch.hpp"
#include "steps/search/requirements.hpp"

namespace linemill {

// Finds the records of a batch that may hold a match, by searching all its text at once for the
// pattern's needles. Which requirement to search for, and by which of its bytes, is tuned to the
// text now and then; that affects only the speed. For one worker.
class Prefilter {
 public:
  // The requirements outlive this.
  Prefilter(std::span<const Requirement> requirements, Budget& budget);

  // Prepares the other members for this text, and says whether it may hold a match at all.
  bool scan(std::string_view text);

  // Whether the needles in this text are just the pattern's matches.
  bool is_exact() const { return is_exact_; }
  // The same, and they all have this size; or else 0.
  std::size_t exact_size() const {
    return is_exact_ && chosen_->needles.size() == 1 ? chosen_->needles[0].size() : 0;
  }

  bool has_needles() const { return !requirements_.empty(); }

  // Where the first needle that lies within these offsets starts, or `end`. Only for a
  // pattern that has needles.
  std::size_t find(std::size_t from, std::size_t end) const {
    for (;; ++from) {
      from = simd::next_mark(bitmap_.data(), from, end);
      if (from == end || is_needle(from, end)) return from;
    }
  }

  // Calls `visit(index, offset)` for each record that may hold a match, with where in the text its
  // first needle is. If the pattern has no needles, that is every record and its start.
  template <class Visit>
  void for_each_candidate(const Lines& lines, Visit visit) const {
    if (!has_needles()) {
      for (std::size_t i = 0; i < lines.count; ++i) visit(i, lines.starts[i]);
      return;
    }
    std::size_t i = 0;
    for (std::size_t at = 0;
         (at = simd::next_mark(bitmap_.data(), at, text_.size())) < text_.size();) {
      while (lines.stops[i] <= at) ++i;
      if (!is_needle(at, lines.content_stop(i))) {
        ++at;
        continue;
      }
      visit(i, at);
      at = lines.stops[i++];
    }
  }

 private:
  // The search for one needle.
  struct Search {
    std::size_t size() const { return needle->size(); }
    bool is_at(const char* text) const {
      for (const simd::ByteSet& set : *needle) {
        if (!set[static_cast<std::uint8_t>(*text++)]) return false;
      }
      return true;
    }

    const Needle* needle = nullptr;
    std::vector<simd::Probe> probes;
    bool is_exception = false;
  };

  bool is_needle(std::size_t at, std::size_t end) const {
    for (const Search& search : searches_) {
      if (at + search.size() <= end && search.is_at(text_.data() + at)) return true;
    }
    return false;
  }

  void tune(std::string_view sample);
  double plan(Search& search, std::string_view sample, bool is_exact);

  std::span<const Requirement> requirements_;
  const Requirement* chosen_ = nullptr;
  std::vector<Search> searches_;
  std::uint64_t scanned_ = 0;
  std::uint64_t next_tuning_ = 0;

  std::string_view text_;
  Buffer<std::uint64_t> bitmap_;
  bool is_exact_ = false;
};

}  // namespace linemill
