#include "engine/input_framer.hpp"

#include "base/error.hpp"
#include "format/original_records.hpp"
#include "steps/plan.hpp"

namespace linemill {

InputFramer::InputFramer(const Job& job, const Course& course, std::size_t input_count,
                         Runtime& runtime)
    : from_(course.start.next),
      to_(course.end),
      input_count_(input_count),
      runtime_(runtime),
      checks_for_commas_(from_ == Place{} && reads_fields(job)),
      clock_(course),
      text_(job, runtime.limits.oversize(), runtime.gate, runtime.budget),
      blocks_(job, runtime.limits.oversize(), runtime.gate, runtime.budget) {}

void InputFramer::prepare(const Chunk& chunk, Arrival& arrival) const {
  if (!arrival.is_records) text_.prepare(chunk, arrival);
}

Turnstile::Turn InputFramer::frame(Chunk& chunk, const Arrival& arrival, Batch& batch) {
  const std::uint64_t input = arrival.input;
  const bool is_outside = !arrival.has_chunk || input < from_.input;
  is_records_ = arrival.is_records;
  const bool is_ready =
      arrival.has_chunk && !(is_outside && has_layout_) && read_top(chunk, arrival, batch);
  if (Place{input, 0} < from_) {
    batch.starts_input = false;
    batch.lines_skipped = 0;
    batch.notes.asides.clear();
  }

  Turnstile::Turn oversize(nullptr, {});
  if (is_outside) {
    is_records_ ? blocks_.label(batch) : text_.label(batch);
  } else if (is_ready) {
    if (input == from_.input && is_past_top_of(input)) cut_front(chunk, batch);
    const bool is_cut = cut_back(chunk, input);
    batch.last = batch.last || is_cut;
    oversize =
        is_records_ ? blocks_.frame(chunk, is_cut, batch) : text_.frame(chunk, arrival, batch);
    if (checks_for_commas_) check_for_commas(batch);
    if (is_past_top_of(input)) consider_snapshot(chunk, input, batch);
  }
  if (batch.last && to_) {
    batch.snapshot = std::make_shared<Snapshot>();
    batch.snapshot->next = *to_;
    batch.input_goes_on = to_->input < input_count_;
  }
  if (!chunk.damage.empty()) {
    batch.stop_at({static_cast<std::uint32_t>(batch.original_size()), chunk.damage, {}});
  }
  return oversize;
}

void InputFramer::finish(Batch& batch, const Arrival& arrival, BlockFramer::Room& room) const {
  arrival.is_records ? blocks_.finish(batch, room) : text_.finish(batch);
}

bool InputFramer::read_top(Chunk& chunk, const Arrival& arrival, Batch& batch) {
  const bool is_ready =
      is_records_ ? blocks_.read_top(chunk, batch) : text_.read_top(chunk, arrival, batch);
  if (is_ready) has_layout_ = true;
  if (is_ready && (is_records_ || !text_.is_skipping())) tops_passed_ = arrival.input + 1;
  return is_ready;
}

void InputFramer::cut_front(Chunk& chunk, const Batch& batch) {
  const std::uint64_t start = chunk.end_offset - chunk.bytes.size();
  if (start >= from_.offset) return;
  if (chunk.last && chunk.end_offset < from_.offset) {
    fail("{}: ends before the place at which this run should begin", batch.input_name);
  }
  chunk.bytes = chunk.bytes.subspan(std::min(from_.offset, chunk.end_offset) - start);
  is_records_ ? blocks_.jump_to(from_.offset) : text_.jump();
}

// Only now, since what the top says must not depend on where the course ends.
bool InputFramer::cut_back(Chunk& chunk, std::uint64_t input) const {
  if (!to_ || input != to_->input || chunk.end_offset < to_->offset) return false;
  const std::size_t surplus = std::min(chunk.end_offset - to_->offset, chunk.bytes.size());
  chunk.bytes = chunk.bytes.first(chunk.bytes.size() - surplus);
  chunk.end_offset = to_->offset;
  return chunk.last = true;
}

void InputFramer::consider_snapshot(const Chunk& chunk, std::uint64_t input, Batch& batch) {
  const Place next = chunk.last ? Place{input + 1, 0} : Place{input, chunk.end_offset - carried()};
  // A run that began after a record file's end mark would miss it.
  if (next < from_ || (is_records_ && !chunk.last && blocks_.has_ended())) return;
  if (batch.last || !clock_.take_if_due()) return;
  batch.snapshot = std::make_shared<Snapshot>();
  batch.snapshot->next = next;
}

// A CSV file that is read as plain text gives no error, only fields that are not the ones meant.
void InputFramer::check_for_commas(const Batch& batch) {
  const Layout& layout = *batch.layout;
  if (!layout.has_header() && batch.original().empty()) return;
  checks_for_commas_ = false;
  if (layout.format != Format::plain || !layout.separator.empty()) return;
  const std::string_view line = layout.has_header() ? std::string_view(layout.top.back().content)
                                                    : OriginalRecords(batch).content();
  if (line.find(',') == std::string_view::npos ||
      line.find_first_of(" \t") != std::string_view::npos)
    return;
  runtime_.warn(fmt::format("{}: the first line has commas and no blanks; if it is CSV, use --csv",
                            batch.input_name));
}

}  // namespace linemill
