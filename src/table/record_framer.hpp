#pragma once

#include <optional>

#include "format/csv_scanner.hpp"
#include "format/line_framer.hpp"
#include "table/head_reader.hpp"

namespace linemill {

// Turns the chunks of text inputs into batches of records, in any format. Only frame() needs order.
class RecordFramer {
 public:
  // What the source knows of a chunk.
  struct Arrival {
    bool has_mark = false;  // for the first of an input
    bool is_last_input = false;
    std::size_t size = 0;
    std::size_t last_quote = std::string_view::npos;
  };

  RecordFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget);

  // Thread-safe.
  void prepare(const Chunk& chunk, Arrival& arrival) const;
  // Each chunk goes to read_top() and, if that is true, to frame(): one at a time, in order.
  // Takes what is above the first record off the chunk, and holds the rest back until that is
  // known.
  bool read_top(Chunk& chunk, const Arrival& arrival, Batch& batch);
  // See LineFramer for the result.
  [[nodiscard]] Turnstile::Turn frame(Chunk& chunk, const Arrival& arrival, Batch& batch);

  // Gives the batch its layout, if that is known.
  void label(Batch& batch) const;
  bool is_skipping() const { return lines_.is_skipping(); }
  // Some whole records will not be seen.
  void jump() { lines_.jump(); }

  // Finds the records if that is more than finding endings, checks them, and sets aside the rows
  // that are none. Thread-safe.
  void finish(Batch& batch) const;

  // How many bytes have been read but are not yet in a batch.
  std::size_t carried() const { return lines_.carried(); }

 private:
  std::size_t whole_records(const Chunk& chunk, std::size_t last_quote);
  void set_asides(Batch& batch) const;

  const Format format_;
  const std::string comment_;
  const char job_eol_;
  Budget& budget_;
  HeadReader head_;
  LineFramer lines_;

  // Of the current input.
  std::uint64_t lines_above_ = 0;
  std::optional<CsvScanner> scanner_;
  std::shared_ptr<const Framing> framing_;
};

}  // namespace linemill
