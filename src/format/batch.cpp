#include "format/batch.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "simd/scan.hpp"
#include "simd/slice.hpp"

namespace linemill {

Batch::Batch(Budget& budget, Eol eol)
    : eol_(ending_byte(eol)),
      original_eol_(eol_),
      own_text_(budget),
      spare_text_(budget),
      bounds_(budget),
      spare_bounds_(budget),
      kept_starts_(budget),
      kept_stops_(budget),
      places_(budget),
      ending_sizes_(budget) {
  assign({});
}

void Batch::assign(std::string_view text) {
  static constexpr char kNothing[kPadding] = {};
  original_ = text_ = text.empty() ? std::string_view(kNothing) : text;
  original_size_ = original_used_ = std::nullopt;
  stop_.reset();
  new_rejects_.clear();
  starts_ = stops_ = nullptr;
  joined_ = true;
  summary_ = filtered_ = replaced_ = known_ascii_ = known_plain_lines_ = false;
}

void Batch::assign_summary(std::size_t count, bool more) {
  adopt_spare_records(count);
  stop_.reset();
  summary_ = true;
  last = !more;
  ticket.continues = more;
}

void Batch::index() {
  find_records([&](std::string_view stretch, std::uint32_t base, std::uint32_t* stops) {
    const std::size_t spacing = (base + 48) / (count_ + 1);
    return simd::find_all(stretch, eol_, spacing, base, stops);
  });
  known_plain_lines_ = !has_cr_;
}

void Batch::find_records(const Finder& find) {
  // A stretch at a time, so that the list grows with the records and not with the bytes.
  constexpr std::size_t kStretch = 16 * kKiB;
  has_cr_ = known_plain_lines_ = false;
  known_ascii_ = true;
  count_ = 0;
  bounds_.reserve(2)[0] = 0;
  for (std::size_t at = 0; at < text_.size(); at += kStretch) {
    const std::string_view stretch = text_.substr(at, kStretch);
    std::uint32_t* stops = bounds_.reserve(count_ + stretch.size() + 2, count_ + 1) + 1;
    const simd::Scan scan = find(stretch, at, stops + count_);
    count_ += scan.count;
    known_ascii_ &= scan.ascii;
    has_cr_ |= scan.has_cr;
  }

  std::uint32_t* const bounds = bounds_.data();
  std::uint8_t* const sizes = ending_sizes_.reserve(count_ + 1);
  std::memset(sizes, 1, count_);
  if (has_cr_ && eol_ == '\n') {
    // Before an empty line's LF is the previous LF, except at the very start.
    const char* const text = text_.data();
    for (std::size_t i = text[0] == '\n' ? 1 : 0, count = count_; i < count; ++i) {
      sizes[i] = text[bounds[i + 1] - 2] == '\r' ? 2 : 1;
    }
  }
  if (bounds[count_] < text_.size()) {
    sizes[count_] = 0;
    bounds[++count_] = text_.size();
  }
  set_joined_stops(bounds);
  if (!replaced_) original_size_ = count_;
}

void Batch::set_joined_stops(const std::uint32_t* bounds) {
  starts_ = bounds;
  stops_ = bounds + 1;
  joined_ = true;
}

std::size_t Batch::size() {
  return starts_ != nullptr || replaced_ ? count_ : original_size();
}

std::size_t Batch::original_size() {
  if (!original_size_) {
    const bool open = !original_.empty() && original_.back() != original_eol_;
    original_size_ = simd::count(original_, original_eol_) + (open ? 1 : 0);
  }
  return *original_size_;
}

Lines Batch::lines() {
  if (starts_ == nullptr) index();
  return {text_.data(), text_.size(), starts_, stops_, ending_sizes_.data(), count_};
}

std::string_view Batch::text() {
  if (!joined_) {
    simd::join(lines(), spare_text(text_.size()), spare_stops(count_));
    adopt_shortened();
  }
  return text_;
}

bool Batch::is_ascii() {
  lines();
  if (!known_ascii_) known_ascii_ = simd::is_ascii(text());
  return known_ascii_;
}

bool Batch::ends_open() {
  if (starts_ == nullptr) return !text_.empty() && text_.back() != eol_;
  return count_ > 0 && ending_sizes_[count_ - 1] == 0;
}

void Batch::begin_filter() {
  lines();
  // Once in use these are large enough, so they never move under the records that point at them.
  kept_starts_.reserve(count_);
  kept_stops_.reserve(count_);
  places_.reserve(count_);
}

void Batch::end_filter(std::size_t count) {
  if (count == count_) return;
  starts_ = kept_starts_.data();
  stops_ = kept_stops_.data();
  count_ = count;
  joined_ = false;
  filtered_ = true;
}

void Batch::keep_only(const std::uint32_t* indexes, std::size_t count) {
  if (count == size()) return;
  begin_filter();
  for (std::size_t i = 0; i < count; ++i) keep(indexes[i], i);
  end_filter(count);
}

void Batch::keep_first(std::size_t count) {
  if (count >= size()) return;
  if (count == 0) {
    // Needs no memory, so that it can follow a failure to get some.
    static constexpr std::uint32_t kNoBounds[2] = {};
    set_joined_stops(kNoBounds);
  }
  lines();
  count_ = count;
  if (joined_) text_ = text_.substr(0, starts_[count]);
}

bool Batch::keep_around(const std::function<std::size_t(std::size_t from)>& next,
                        std::size_t most) {
  if (starts_ != nullptr || replaced_) return false;
  std::uint32_t* const starts = kept_starts_.reserve(most);
  std::uint32_t* const stops = kept_stops_.reserve(most);
  places_.reserve(most);
  ending_sizes_.reserve(most);
  std::size_t seen = 0;
  std::size_t stop = 0;
  count_ = 0;
  for (std::size_t at = 0; (at = next(stop)) < text_.size(); ++count_) {
    const std::string_view gap = text_.substr(stop, at - stop);
    const auto* const ending = static_cast<const char*>(memrchr(gap.data(), eol_, gap.size()));
    const std::size_t start = ending != nullptr ? ending + 1 - text_.data() : stop;
    seen += simd::count(gap, eol_);
    stop = std::min(text_.find(eol_, at), text_.size() - 1) + 1;
    const std::string_view record = text_.substr(start, stop - start);
    starts[count_] = start;
    stops[count_] = stop;
    places_[count_] = seen++;
    ending_sizes_[count_] = record.back() != eol_ ? 0 : record.ends_with("\r\n") ? 2 : 1;
  }
  const std::string_view rest = text_.substr(stop);
  original_size_ = seen + simd::count(rest, eol_) + (!rest.empty() && rest.back() != eol_ ? 1 : 0);
  starts_ = starts;
  stops_ = stops;
  joined_ = false;
  filtered_ = true;
  return true;
}

char* Batch::spare_text(std::size_t size, std::size_t keep) {
  if (size > kLargestBatch) linemill::fail("a step has made a line of more than 4 GiB");
  return spare_text_.reserve(size, keep);
}

std::uint32_t* Batch::spare_stops(std::size_t count) {
  spare_bounds_.reserve(count + 1)[0] = 0;
  return spare_bounds_.data() + 1;
}

void Batch::adopt_spare() {
  adopt_shortened();
  known_ascii_ = known_plain_lines_ = false;
}

void Batch::adopt_shortened() {
  std::swap(own_text_, spare_text_);
  std::swap(bounds_, spare_bounds_);
  set_joined_stops(bounds_.data());
  text_ = {own_text_.data(), bounds_[count_]};
}

void Batch::adopt_spare_text() {
  lines();
  std::swap(own_text_, spare_text_);
  text_ = {own_text_.data(), text_.size()};
  known_ascii_ = known_plain_lines_ = false;
}

void Batch::adopt_spare_records(std::size_t count) {
  std::memset(ending_sizes_.reserve(count), 1, count);
  count_ = count;
  adopt_spare();
  filtered_ = false;
}

void Batch::adopt_spare_records(std::span<const std::uint8_t> ending_sizes) {
  adopt_spare_records(ending_sizes.size());
  std::copy(ending_sizes.begin(), ending_sizes.end(), ending_sizes_.data());
}

void Batch::end_all_with(char eol) {
  eol_ = eol;
  known_plain_lines_ = false;
  std::fill_n(ending_sizes_.data(), count_, 1);
}

void Batch::set_ending_sizes(std::uint8_t size) {
  std::fill_n(ending_sizes_.data(), count_ - (ends_open() ? 1 : 0), size);
}

void Batch::reject(std::size_t index, std::string_view reason) {
  const std::uint32_t place = place_of(index);
  if (stop_ && stop_->place <= place) return;
  if (!collects_rejects) return stop_at({place, std::string(reason), {}, true});
  new_rejects_.push_back({place, std::string(reason), {}});
  if (summary_) new_rejects_.back().counted_row = lines().content(index);
}

void Batch::fail(std::size_t index, std::exception_ptr error) {
  stop_at({place_of(index), {}, std::move(error)});
}

void Batch::finish_after(std::size_t count) {
  const std::uint32_t place = count == 0 ? 0 : place_of(count - 1) + 1;
  stop_at({place, {}, {}});
  if (!summary_) original_used_ = stop_->place;
}

void Batch::stop_at(Stop stop) {
  // At the same place, having enough comes first: the bad record would never have been read. Next
  // is an error such as an unknown column, which a block that held only the header would have met.
  const auto rank = [](const Stop& each) {
    return std::pair(each.place, !each.is_failure() ? 0 : each.error ? 1 : 2);
  };
  if (!stop_ || rank(stop) < rank(*stop_)) stop_ = std::move(stop);
}

void Batch::drop_rejected() {
  // A record may have several faults, and the first is its reason.
  std::map<std::uint32_t, Reject> added;
  for (Reject& reject : std::exchange(new_rejects_, {}))
    added.try_emplace(reject.place, std::move(reject));
  auto next = added.begin();
  keep_if([&](std::size_t i) {
    while (next != added.end() && next->first < place_of(i)) ++next;
    return next == added.end() || next->first != place_of(i);
  });
  for (auto& [place, reject] : added) notes.rejects.push_back(std::move(reject));
  std::sort(notes.rejects.begin(), notes.rejects.end(), [](const Reject& a, const Reject& b) {
    return std::pair(a.counted_row.has_value(), a.place) <
           std::pair(b.counted_row.has_value(), b.place);
  });
}

void Batch::settle() {
  if (!new_rejects_.empty()) drop_rejected();
  if (!stop_) return;
  std::erase_if(notes.asides, [&](const Aside& row) { return row.place >= stop_->place; });
  std::erase_if(notes.rejects, [&](const Reject& reject) {
    return reject.place >= stop_->place && reject.counted_row.has_value() == summary_;
  });
  const std::uint32_t* places = places_.data();
  keep_first(filtered_ ? std::lower_bound(places, places + count_, stop_->place) - places
                       : stop_->place);
}

void Batch::recycle(std::size_t oversize) {
  assign({});
  starts_input = last = input_goes_on = stalled = false;
  lines_skipped = rows_set_aside = 0;
  framing.reset();
  snapshot.reset();
  layout.reset();
  notes = {};
  owed_ending.clear();
  preamble.clear();
  for (Buffer<char>* buffer : {&own_text_, &spare_text_}) {
    if (buffer->capacity() > oversize) buffer->release();
  }
  // A job that rewrites each block once then needs only one of the two.
  if (spare_text_.capacity() == 0) std::swap(own_text_, spare_text_);
}

}  // namespace linemill
