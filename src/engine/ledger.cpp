#include "engine/ledger.hpp"

#include <linemill/log.hpp>

#include "base/error.hpp"
#include "format/block_framer.hpp"
#include "format/original_records.hpp"
#include "format/record_packer.hpp"

namespace linemill {
namespace {

std::string_view missing_ending(ToEol to_eol, char eol) {
  if (to_eol != ToEol::unchanged) return to_eol == ToEol::crlf ? "\r\n" : "\n";
  if (eol == '\0') return {"\0", 1};
  return eol == '\r' ? "\r" : "\n";
}

void note(Log& log, Batch& batch) {
  if (batch.starts_input) LINEMILL_INFO(log, "reading {}", batch.input_name);
  LINEMILL_DEBUG(log, "block {}: {} records in, {} records and {} bytes out", batch.ticket.sequence,
                 batch.original_size(), batch.size(), batch.text().size());
}

}  // namespace

void Ledger::enter(Batch& batch) {
  const std::uint64_t lines = original_lines(batch);
  const auto turn = order_.enter(batch.ticket);
  if (batch.starts_input) lines_before_ = 0;
  lines_before_ += batch.lines_skipped;
  if (rejects_ != nullptr) write_rejects(batch);
  if (batch.ends_job()) runtime_.end_at(batch.ticket.sequence, error_of(batch));
  lines_before_ += lines;

  set_prefix(batch);
  for (const Sighting& sighting : batch.notes.sightings) keys_seen_[sighting.key] |= sighting.seen;
  const std::size_t taken = batch.original_used().value_or(batch.original_size());
  totals_.records_in += taken - std::min(taken, batch.rows_set_aside);
  totals_.records_out += batch.size() - batch.notes.aside_indexes.size();
  totals_.bytes_out += batch.owed_ending.size() + batch.preamble.size() + batch.text().size();
  if (runtime_.log != nullptr) note(*runtime_.log, batch);
  if (holds_binary_records(batch)) totals_.bytes_out -= batch.size();
}

void Ledger::set_prefix(Batch& batch) {
  if (batch.layout && !std::exchange(preamble_written_, true))
    batch.preamble = batch.layout->preamble();
  if (batch.size() == 0) return;
  batch.owed_ending = owed_ending_;
  owed_ending_ = batch.ends_open() ? missing_ending(runtime_.text.to_eol, batch.eol()) : "";
}

void Ledger::write_rejects(const Batch& batch) {
  OriginalRecords records(batch);
  for (const Reject& reject : batch.notes.rejects) {
    if (reject.counted_row) {
      std::string row = *reject.counted_row;
      row.reserve(row.size() + kPadding);
      rejects_->add("counted rows", 0, reject.reason, row);
    } else {
      records.skip_to(reject.place);
      rejects_->add(batch.input_name, lines_before_ + records.lines_before() + 1, reject.reason,
                    records.content());
    }
  }
  totals_.rejected += batch.notes.rejects.size();
  if (batch.stalled || batch.ends_job()) rejects_->flush();
}

std::exception_ptr Ledger::error_of(const Batch& batch) const {
  if (batch.ends_well()) return nullptr;
  const Stop& stop = *batch.stop();
  if (stop.error) return stop.error;
  const std::string_view remedy =
      stop.is_bad_record ? "; --rejects FILE goes past such records" : "";
  if (batch.is_summary()) {
    return std::make_exception_ptr(Error(fmt::format("a counted row: {}{}", stop.reason, remedy)));
  }
  OriginalRecords records(batch);
  records.skip_to(stop.place);
  return std::make_exception_ptr(Error(
      fmt::format("{}: {} {}: {}{}", batch.input_name, began_binary(batch) ? "record" : "line",
                  lines_before_ + records.lines_before() + 1, stop.reason, remedy)));
}

void Ledger::add_totals(Stats& stats) const {
  stats.records_in = totals_.records_in;
  stats.records_out = totals_.records_out;
  stats.bytes_out = totals_.bytes_out;
  stats.rejected = totals_.rejected;
  stats.warnings = runtime_.warnings();
  for (const auto& [key, seen] : keys_seen_) {
    if (!seen) stats.warnings.push_back(printable(fmt::format("no record had the key '{}'", key)));
  }
}

}  // namespace linemill
