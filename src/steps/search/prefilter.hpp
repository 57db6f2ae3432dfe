#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <string_view>

#include "format/batch.hpp"
#include "steps/search/search_plan.hpp"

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
  // The same for what is left of that text, which is no sample to tune by. It has needles.
  bool scan_again(std::string_view text);

  // Whether the needles in this text are just the pattern's matches.
  bool is_exact() const { return has_needles() && plan_.requirement->is_exact && !has_exceptions_; }
  // The same, and they all have this size; or else 0.
  std::size_t exact_size() const {
    return is_exact() && plan_.requirement->needles.size() == 1
               ? plan_.requirement->needles[0].size()
               : 0;
  }

  bool has_needles() const { return !requirements_.empty(); }

  // Of the needles in the text, after a scan that found any.
  std::size_t first() const { return first_; }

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
    for (std::size_t at = first_;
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
  // A bit for each needle.
  using NeedleMask = std::uint64_t;
  static_assert(kMostNeedles <= 64);

  // The only needle, if it is short and each of its bytes is known by some of its bits.
  struct Literal {
    static Literal of(const Needles& needles);

    std::array<std::uint64_t, 2> mask{};
    std::array<std::uint64_t, 2> value{};
    std::size_t size = 0;
  };

  bool starts_with(const Needle& needle, std::size_t at, std::size_t end) const {
    const char* text = text_.data() + at;
    return at + needle.size() <= end && std::ranges::all_of(needle, [&](const simd::ByteSet& set) {
             return set[static_cast<std::uint8_t>(*text++)];
           });
  }

  bool is_needle(std::size_t at, std::size_t end) const {
    if (literal_.size > 0 && !has_exceptions_) {
      std::uint64_t words[2];
      std::memcpy(words, text_.data() + at, sizeof words);
      const auto differs = [&](int i) { return (words[i] & literal_.mask[i]) ^ literal_.value[i]; };
      return (differs(0) | differs(1)) == 0 && at + literal_.size <= end;
    }
    NeedleMask possible = ~NeedleMask{0};
    for (std::size_t i = 0; i < allowed_.size(); ++i) {
      possible &= allowed_[i][static_cast<std::uint8_t>(text_.data()[at + i])];
    }
    for (; possible != 0; possible &= possible - 1) {
      if (starts_with(plan_.requirement->needles[std::countr_zero(possible)], at, end)) return true;
    }
    return has_exceptions_ && std::ranges::any_of(plan_.requirement->exceptions, [&](auto& each) {
             return starts_with(each, at, end);
           });
  }

  void tune(std::string_view text);

  std::span<const Requirement> requirements_;
  SearchPlan plan_;
  // For each of the first bytes and its value, the needles that allow it.
  std::array<std::array<NeedleMask, 256>, 4> allowed_{};
  Literal literal_;
  std::uint64_t scanned_ = 0;
  std::uint64_t next_tuning_ = 0;

  std::string_view text_;
  Buffer<std::uint64_t> bitmap_;
  std::size_t first_ = 0;  // where the first needle is
  bool has_exceptions_ = false;
};

}  // namespace linemill
