#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <linemill/job.hpp>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "base/gate.hpp"
#include "format/layout.hpp"
#include "simd/scan.hpp"

namespace linemill {

using detail::Lines;
struct Snapshot;

// Offsets in a batch are 32 bits wide.
inline constexpr std::size_t kLargestBatch = 0xffff'0000;

constexpr char ending_byte(Eol eol) {
  return eol == Eol::lf ? '\n' : eol == Eol::cr ? '\r' : '\0';
}

// Why the job ends inside a batch. Records before `place` go on through the steps, as they would if
// the job took one record at a time, and of two stops the earlier counts. That keeps the output and
// the error independent of where blocks are cut.
struct Stop {
  std::uint32_t place = 0;     // among the records that the batch began with
  std::string reason;          // what is wrong with the record there, or
  std::exception_ptr error;    // what went wrong there; with neither, a step has had enough
  bool is_bad_record = false;  // --rejects would go past it

  bool is_failure() const { return !reason.empty() || error; }
};

// How an input's records are told apart, where that takes more than finding the next ending.
class Framing {
 public:
  virtual ~Framing() = default;
  // The text starts with a record and is not empty.
  virtual std::size_t first_record_size(std::string_view text) const = 0;
};

// The records of one block, on their way from a source through the steps to a sink. A worker reuses
// one Batch. Filters shorten the list of records and move no text; rewrites fill the spare buffer,
// which then becomes the text. Views of the text and of the records last until the next change.
class Batch {
 public:
  Batch(Budget& budget, Eol eol);

  // Starts over with whole records in padded memory. Where each ends is found when first needed.
  void assign(std::string_view text);

  // Finds them now, with `find` in place of simd::find_all(). It gets the text in stretches.
  using Finder =
      std::function<simd::Scan(std::string_view, std::uint32_t base, std::uint32_t* stops)>;
  void find_records(const Finder& find);

  // Ends the job with records that a step made up, such as a count, already in spare_text() and
  // spare_stops(). Each has an ending of one byte. With `more`, the step's next_piece() is called
  // next.
  void assign_summary(std::size_t count, bool more = false);

  std::size_t size();
  Lines lines();
  // The records side by side, with their endings. Afterwards lines() points into this text.
  std::string_view text();
  bool is_ascii();
  // Whether the last record has no ending.
  bool ends_open();
  char eol() const { return eol_; }
  void set_eol(char eol) { original_eol_ = eol_ = eol; }

  // Keeps the records for which `keep_record(index)` is true. It is called once for each, in order,
  // and may use lines() from that index on.
  template <class Predicate>
  void keep_if(Predicate keep_record);
  // Keeps the records at these ascending indexes.
  void keep_only(const std::uint32_t* indexes, std::size_t count);
  void keep_first(std::size_t count);
  // Keeps the records that hold the offsets in text() that `next(from)` gives: the first from there
  // on, or the text's size. There are `most` at most. The other records are only counted, so this
  // suits rare offsets. False, with nothing done, if the records have been found already.
  bool keep_around(const std::function<std::size_t(std::size_t from)>& next, std::size_t most);

  // For a rewrite: room for the new text, and for where each new record stops in it.
  char* spare_text(std::size_t size, std::size_t keep = 0);
  std::uint32_t* spare_stops(std::size_t count);
  // Takes those as the records, one for each old one and with endings of the old sizes.
  void adopt_spare();
  // The same when bytes have only been removed, which keeps what is known of the text true.
  void adopt_shortened();
  // The same when every record has kept its place in text(); spare_stops() is not used.
  void adopt_spare_text();
  // The same for records that have nothing to do with the old ones: with endings of one byte, or of
  // these sizes.
  void adopt_spare_records(std::size_t count);
  void adopt_spare_records(std::span<const std::uint8_t> ending_sizes);
  // Declares that every ending is now `size` bytes long.
  void set_ending_sizes(std::uint8_t size);
  // Declares that every record, an open last one too, now ends in this byte.
  void end_all_with(char eol);

  // These take effect at settle(), so a step may carry on with the records that follow.
  void reject(std::size_t index, std::string_view reason);
  void fail(std::size_t index, std::exception_ptr error);
  // No record after the first `count` can pass this step, in this batch or a later one.
  void finish_after(std::size_t count);
  void stop_at(Stop stop);
  // Drops the rejected records, and those from the stop on. The engine calls it after each step.
  void settle();

  const std::optional<Stop>& stop() const { return stop_; }
  // Whether no batch follows. A step that sums up the input gives its result at ends_well().
  bool ends_job() const { return last || stop_; }
  bool ends_well() const { return stop_ ? !stop_->is_failure() : last; }

  // Where a record was among those that the batch began with.
  std::uint32_t place_of(std::size_t index) const {
    return filtered_ ? places_[index] : static_cast<std::uint32_t>(index);
  }
  bool is_summary() const { return summary_; }
  // What assign() was given, how many records that is, and how many of them the job needed.
  std::string_view original() const { return original_; }
  std::size_t original_size();
  std::optional<std::size_t> original_used() const { return original_used_; }
  char original_eol() const { return original_eol_; }

  // Readies the batch for the next block. Buffers that a long record has made larger than
  // `oversize` are freed.
  void recycle(std::size_t oversize);

  // Frees the spare text now if it is larger than that.
  void trim(std::size_t oversize) {
    if (spare_text_.capacity() > oversize) spare_text_.release();
  }

  Ticket ticket;

  // Set by the source.
  std::string_view input_name;
  bool starts_input = false;
  std::uint64_t lines_skipped = 0;  // just before the first record
  bool last = false;                // of the whole job
  bool input_goes_on = false;       // after the last batch, in another shard
  bool stalled = false;             // the next batch may be long in coming, so flush
  bool collects_rejects = false;    // rather than stop at the first
  std::size_t rows_set_aside = 0;
  std::shared_ptr<const Framing> framing;  // null for lines
  std::shared_ptr<Snapshot> snapshot;      // if set, whatever keeps a state adds it to this

  // Null only while the batch is empty: before the first rows have been read, or after a failure.
  std::shared_ptr<const Layout> layout;
  Notes notes;

  // What a sink writes before the text: first the ending that the previous record lacked, then what
  // belongs at the top of every output file, which is the layout's preamble.
  std::string owed_ending;
  std::string preamble;

 private:
  friend class BatchWire;

  void index();
  void drop_rejected();
  void set_joined_stops(const std::uint32_t* bounds);
  void begin_filter();
  void end_filter(std::size_t count);
  void keep(std::size_t from, std::size_t to) {
    kept_starts_[to] = starts_[from];
    kept_stops_[to] = stops_[from];
    ending_sizes_[to] = ending_sizes_[from];
    places_[to] = place_of(from);
  }

  char eol_;
  char original_eol_;
  std::string_view original_;
  std::optional<std::size_t> original_size_;
  std::optional<std::size_t> original_used_;
  std::optional<Stop> stop_;
  bool summary_ = false;
  std::vector<Reject> new_rejects_;
  // The layouts that have crossed the wire, each with its encoding.
  std::vector<std::pair<std::shared_ptr<const Layout>, std::string>> wire_layouts_;

  std::string_view text_;
  const std::uint32_t* starts_ = nullptr;  // null until the records have been found
  const std::uint32_t* stops_ = nullptr;
  std::size_t count_ = 0;
  bool joined_ = true;     // the records are all of text_, side by side
  bool filtered_ = false;  // places_ is in use
  bool replaced_ = false;  // text_ came from another process, and count_ holds without starts_
  bool known_ascii_ = false;
  bool has_cr_ = false;  // when the records were found
  bool known_plain_lines_ =
      false;  // no record holds an ending, or a CR that could pass for part of one

  Buffer<char> own_text_;
  Buffer<char> spare_text_;
  // A zero, then where each record stops: read from there, they are also where each starts.
  Buffer<std::uint32_t> bounds_;
  Buffer<std::uint32_t> spare_bounds_;
  Buffer<std::uint32_t> kept_starts_;
  Buffer<std::uint32_t> kept_stops_;
  Buffer<std::uint32_t> places_;
  Buffer<std::uint8_t> ending_sizes_;
};

template <class Predicate>
void Batch::keep_if(Predicate keep_record) {
  begin_filter();
  std::size_t kept = 0;
  for (std::size_t i = 0, count = count_; i < count; ++i) {
    const bool wanted = keep_record(i);
    keep(i, kept);
    kept += wanted ? 1 : 0;
  }
  end_filter(kept);
}

}  // namespace linemill
