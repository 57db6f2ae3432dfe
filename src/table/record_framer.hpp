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
    std::size_t last_quote = std::string_view::npos;
  };

  RecordFramer(const Job& job, std::size_t oversize, Gate& gate, Budget& budget);

  // Thread-safe.
  void prepare(const Chunk& chunk, Arrival& arrival) const;
  // One chunk at a time, in order. See LineFramer for the result.
  [[nodiscard]] Turnstile::Turn frame(Chunk& chunk, const Arrival& arrival, Batch& batch);
  // Finds the records if that is more than finding endings, checks them, and sets aside the rows
  // that are none. Thread-safe.
  void finish(Batch& batch) const;

  // How many bytes have been read but are not yet in a batch.
  std::size_t carried() const { return lines_.carried(); }

 private:
  bool read_head(Chunk& chunk, Batch& batch);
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
