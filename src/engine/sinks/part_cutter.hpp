#pragma once

#include <cstdint>
#include <linemill/encoding.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "format/batch.hpp"

namespace linemill {

// Decides which part each record goes to. It sees the batches one at a time, in order. A row that
// is no record goes with the record before it, or with the first, and adds only to its size.
class PartCutter {
 public:
  // A run of records in one part.
  struct Cut {
    bool starts_part;
    std::string_view held;  // from earlier batches, and goes first
    std::string_view text;
    Lines records;  // binary ones, in place of the text
  };

  // What one batch gives: only its first cut can continue a part.
  struct Cuts {
    explicit Cuts(Budget& budget) : list(budget), held(budget) {}

    Buffer<Cut> list;
    std::size_t count = 0;
    Buffer<char> held;
  };

  // Checkpoints store it.
  struct State {
    std::string_view preamble;
    std::string_view schema;
    std::uint64_t bytes;
    std::uint64_t records;
    std::uint64_t payload;
    std::string_view held;
    bool holds_record;
  };

  // A limit of 0 is none.
  PartCutter(std::uint64_t most_bytes, std::uint64_t most_records, bool may_have_asides,
             Budget& budget, const State& state);

  // It lasts until the next cut().
  State save() const {
    return {preamble_,    schema_, bytes_, records_, payload_, {held_.data(), held_size_},
            holds_record_};
  }

  void cut(Batch& batch, Cuts& cuts);

  // What goes at the top of every part. It no longer changes once there has been a cut.
  std::string_view preamble() const { return preamble_; }
  // The same for the schema of record files; empty for text.
  std::string_view schema() const { return schema_; }

 private:
  void hold(std::string_view text);
  void release_held(Cuts& cuts);
  void cut_records(Batch& batch, Cuts& cuts);
  void cut_binary_records(Batch& batch, Cuts& cuts);
  bool fits(std::uint64_t bytes, std::uint64_t records) const;
  Cut& cut_for(std::size_t record_size, Cuts& cuts);

  const std::uint64_t most_bytes_;
  const std::uint64_t most_records_;
  const bool may_have_asides_;
  std::string preamble_;
  std::string schema_;
  // Of the current part. There is none while it has no records.
  std::uint64_t bytes_;
  std::uint64_t records_;
  std::size_t payload_;  // of its last block, in a record file

  // A batch's last record may yet gain its ending, or rows that are no records. Its size, and so
  // its part, is known only once the next record has come. Rows before the first record wait here
  // too.
  Buffer<char> held_;
  std::size_t held_size_ = 0;
  bool holds_record_;
};
LINEMILL_RECORD(PartCutter::State, preamble, schema, bytes, records, payload, held, holds_record);

}  // namespace linemill
