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
  if (batch.starts_input) {
    account_.lines = 0;
    account_.counts_from_share = false;
  }
  account_.lines += batch.lines_skipped;
  locate_rejects(batch);
  account_.rejected += batch.notes.bad_records.size();
  if (rejects_ != nullptr) write_rejects(batch);
  if (batch.ends_job()) runtime_.end_at(batch.ticket.sequence, error_of(batch));
  account_.lines += lines;

  set_prefix(batch);
  for (const Sighting& each : batch.notes.sightings) account_.keys_seen[each.key] |= each.seen;
  if (batch.ends_well() && course_.snapshot_interval && !batch.snapshot) {
    batch.snapshot = std::make_shared<Snapshot>();  // for the final count of bad records
  }
  // With a reader and a writer, the first knows more.
  if (batch.snapshot && !batch.snapshot->account) save(*batch.snapshot);
  const std::size_t taken = batch.original_used().value_or(batch.original_size());
  totals_.records_in += taken - std::min(taken, batch.rows_set_aside);
  totals_.records_out += batch.size() - batch.notes.aside_indexes.size();
  totals_.bytes_out += batch.owed_ending.size() + batch.preamble.size() + batch.text().size();
  if (runtime_.log != nullptr) note(*runtime_.log, batch);
  if (holds_binary_records(batch)) totals_.bytes_out -= batch.size();
}

void Ledger::set_prefix(Batch& batch) {
  if (batch.layout && !std::exchange(account_.preamble_written, true))
    batch.preamble = batch.layout->preamble();
  if (batch.size() == 0) return;
  batch.owed_ending =
      std::exchange(account_.owed_ending,
                    batch.ends_open() ? missing_ending(runtime_.text.to_eol, batch.eol()) : "");
}

void Ledger::locate_rejects(Batch& batch) const {
  OriginalRecords records(batch);
  for (Reject& reject : std::exchange(batch.notes.rejects, {})) {
    BadRecord& bad = batch.notes.bad_records.emplace_back();
    bad.reason = std::move(reject.reason);
    if (reject.counted_row) {
      bad.file = "counted rows";
      bad.record = std::move(*reject.counted_row);
    } else {
      records.skip_to(reject.place);
      bad.file = batch.input_name;
      bad.line = account_.lines + records.lines_before() + 1;
      bad.counts_from_share = account_.counts_from_share;
      bad.record.reserve(records.content().size() + kPadding);
      bad.record = records.content();
    }
  }
}

void Ledger::write_rejects(Batch& batch) {
  for (BadRecord& bad : std::exchange(batch.notes.bad_records, {})) {
    bad.record.reserve(bad.record.size() + kPadding);
    rejects_->add(bad.file, bad.line, bad.reason, bad.record);
  }
  if (batch.stalled || batch.ends_job()) rejects_->flush();
}

void Ledger::save(Snapshot& snapshot) {
  if (rejects_ != nullptr) account_.rejects_size = rejects_->save();
  snapshot.account = account_;
}

std::string Ledger::name_line(const Batch& batch, std::uint64_t line) const {
  const std::string_view unit = began_binary(batch) ? "record" : "line";
  const auto above = account_.counts_from_share && course_.count_lines_above
                         ? course_.count_lines_above()
                         : std::uint64_t{0};
  if (above) return fmt::format("{} {}", unit, *above + line);
  return fmt::format("{} {} after byte {}", unit, line, course_.share_offset);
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
  return std::make_exception_ptr(Error(fmt::format(
      "{}: {}: {}{}", batch.input_name,
      name_line(batch, account_.lines + records.lines_before() + 1), stop.reason, remedy)));
}

void Ledger::add_totals(Stats& stats) const {
  stats.records_in = totals_.records_in;
  stats.records_out = totals_.records_out;
  stats.bytes_out = totals_.bytes_out;
  stats.rejected = account_.rejected;
  stats.warnings = runtime_.warnings();
  // Another shard may have the key, which the merge will know.
  if (course_.stores_batches) return;
  for (const auto& [key, seen] : account_.keys_seen) {
    if (!seen) stats.warnings.push_back(printable(fmt::format("no record had the key '{}'", key)));
  }
}

}  // namespace linemill
