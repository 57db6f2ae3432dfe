#include "engine/sinks/part_cutter.hpp"

#include <limits>

#include "base/append.hpp"
#include "format/record_packer.hpp"
#include "format/record_schema.hpp"

namespace linemill {
namespace {

std::uint64_t or_unlimited(std::uint64_t limit) {
  return limit != 0 ? limit : std::numeric_limits<std::uint64_t>::max();
}

}  // namespace

PartCutter::PartCutter(std::uint64_t most_bytes, std::uint64_t most_records, bool may_have_asides,
                       Budget& budget, const State& state)
    : most_bytes_(or_unlimited(most_bytes)),
      most_records_(or_unlimited(most_records)),
      may_have_asides_(may_have_asides),
      preamble_(state.preamble),
      schema_(state.schema),
      bytes_(state.bytes),
      records_(state.records),
      payload_(state.payload),
      held_(budget),
      holds_record_(state.holds_record) {
  hold(state.held);
}

void PartCutter::cut(Batch& batch, Cuts& cuts) {
  cuts.count = 0;
  if (holds_binary_records(batch)) return cut_binary_records(batch, cuts);
  if (!batch.preamble.empty()) preamble_ = batch.preamble;
  hold(batch.owed_ending);
  if (batch.size() > batch.notes.aside_indexes.size()) return cut_records(batch, cuts);
  hold(batch.text());
  if (batch.ends_job() && holds_record_) release_held(cuts);
}

void PartCutter::hold(std::string_view text) {
  if (!text.empty()) append_to(held_, held_size_, text);
}

void PartCutter::release_held(Cuts& cuts) {
  holds_record_ = false;
  const std::size_t size = std::exchange(held_size_, 0);
  if (size == 0) return;
  std::swap(held_, cuts.held);
  cut_for(size, cuts).held = {cuts.held.data(), size};
}

void PartCutter::cut_records(Batch& batch, Cuts& cuts) {
  const std::string_view text = batch.text();
  const std::size_t count = batch.size();
  const bool holds_last = !batch.ends_job() && (may_have_asides_ || batch.ends_open());
  // Most batches of plain text fit whole, and then nobody needs to find where their records end.
  if (!may_have_asides_ && !holds_record_ && !batch.ends_open() && fits(text.size(), count)) {
    cut_for(text.size(), cuts).text = text;
    records_ += count - 1;
    return;
  }

  const Lines lines = batch.lines();
  std::span<const std::uint32_t> asides = batch.notes.aside_indexes;
  const auto record_from = [&](std::size_t index) {
    for (; !asides.empty() && asides.front() == index; ++index) asides = asides.subspan(1);
    return index;
  };
  std::size_t next = record_from(0);
  hold(text.substr(0, lines.starts[next]));
  if (holds_record_) release_held(cuts);
  while (next < count) {
    const std::size_t start = lines.starts[next];
    next = record_from(next + 1);
    const std::string_view record = text.substr(start, lines.stops[next - 1] - start);
    if (next == count && holds_last) {
      hold(record);
      holds_record_ = true;
    } else if (held_size_ > 0) {
      hold(record);
      release_held(cuts);
    } else if (!record.empty()) {
      std::string_view& run = cut_for(record.size(), cuts).text;
      run = {record.data() - run.size(), run.size() + record.size()};
    }
  }
}

// A part's size includes the headers of the blocks that RecordPacker will cut.
void PartCutter::cut_binary_records(Batch& batch, Cuts& cuts) {
  if (schema_.empty()) schema_ = file_schema(*batch.layout);
  const Lines lines = batch.lines();
  for (std::size_t i = 0; i < lines.count; ++i) {
    const std::size_t size = lines.content(i).size();
    const bool opens = RecordPacker::opens_block(payload_, size);
    Cut& cut = cut_for(size + (opens ? records::kBlockHeaderSize : 0), cuts);
    const bool starts_part = records_ == 1;
    if (starts_part) bytes_ = RecordPacker::overhead(schema_) + records::kBlockHeaderSize + size;
    payload_ = size + (opens || starts_part ? 0 : payload_);
    if (cut.records.count == 0) {
      cut.records = {lines.text,      lines.text_size,        lines.starts + i,
                     lines.stops + i, lines.ending_sizes + i, 0};
    }
    ++cut.records.count;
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
    cuts.list.reserve(cuts.count + 1, cuts.count)[cuts.count] = {starts_part, {}, {}, {}};
    ++cuts.count;
  }
  return cuts.list[cuts.count - 1];
}

}  // namespace linemill
