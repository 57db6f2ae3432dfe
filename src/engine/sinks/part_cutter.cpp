#include "engine/sinks/part_cutter.hpp"

#include <limits>

namespace linemill {
namespace {

std::uint64_t or_unlimited(std::uint64_t limit) {
  return limit != 0 ? limit : std::numeric_limits<std::uint64_t>::max();
}

}  // namespace

PartCutter::PartCutter(std::uint64_t most_bytes, std::uint64_t most_records, Budget& budget)
    : most_bytes_(or_unlimited(most_bytes)),
      most_records_(or_unlimited(most_records)),
      held_(budget) {}

void PartCutter::cut(Batch& batch, Cuts& cuts) {
  cuts.count = 0;
  if (!batch.preamble.empty()) preamble_ = batch.preamble;
  if (batch.size() > 0 || batch.ends_job()) release_held(batch.owed_ending, cuts);
  if (!batch.ends_open()) return cut_records(batch, batch.size(), cuts);

  const Lines lines = batch.lines();
  const std::string_view open = lines.whole(lines.count - 1);
  const bool is_final = batch.ends_job() && !open.empty();
  cut_records(batch, lines.count - (is_final ? 0 : 1), cuts);
  if (!is_final) held_size_ = open.copy(held_.reserve(open.size()), open.size());
}

void PartCutter::release_held(std::string_view ending, Cuts& cuts) {
  const std::size_t size = held_size_ + ending.size();
  if (size == 0) return;
  ending.copy(held_.reserve(size, held_size_) + held_size_, ending.size());
  std::swap(held_, cuts.held);
  held_size_ = 0;
  cut_for(size, cuts).held = {cuts.held.data(), size};
}

void PartCutter::cut_records(Batch& batch, std::size_t count, Cuts& cuts) {
  if (count == 0) return;
  const std::string_view text = batch.text();
  // Most batches fit whole, and then nobody needs to find where their records end.
  if (count == batch.size() && fits(text.size(), count)) {
    cut_for(text.size(), cuts).text = text;
    records_ += count - 1;
    return;
  }
  const Lines lines = batch.lines();
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view record = lines.whole(i);
    std::string_view& run = cut_for(record.size(), cuts).text;
    run = {record.data() - run.size(), run.size() + record.size()};
  }
}

bool PartCutter::fits(std::uint64_t bytes, std::uint64_t records) const {
  return records_ > 0 && bytes_ + bytes <= most_bytes_ && records_ + records <= most_records_;
}

// Counts one record into the current part or a new one.
PartCutter::Cut& PartCutter::cut_for(std::size_t record_size, Cuts& cuts) {
  const bool starts_part = !fits(record_size, 1);
  if (starts_part) {
    bytes_ = preamble_.size();
    records_ = 0;
  }
  bytes_ += record_size;
  ++records_;
  if (starts_part || cuts.count == 0) {
    cuts.list.reserve(cuts.count + 1, cuts.count)[cuts.count] = {starts_part, {}, {}};
    ++cuts.count;
  }
  return cuts.list[cuts.count - 1];
}

}  // namespace linemill
