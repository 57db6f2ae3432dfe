#pragma once

#include <cstdint>
#include <string_view>

#include "format/batch.hpp"

namespace linemill {

// Walks forward through the records that a batch began with, as they were read. It finds them anew,
// so it is for what is rare: errors, rejects and an early end.
class OriginalRecords {
 public:
  explicit OriginalRecords(const Batch& batch) : batch_(batch), rest_(batch.original()) {}

  void skip_to(std::size_t place);

  bool at_end() const { return rest_.empty(); }
  // The record at the current place, without its ending.
  std::string_view content() const;
  std::size_t offset() const { return batch_.original().size() - rest_.size(); }
  std::uint64_t lines_before() const { return lines_; }

 private:
  std::string_view whole() const;

  const Batch& batch_;
  std::string_view rest_;
  std::size_t place_ = 0;
  std::uint64_t lines_ = 0;
};

// How many lines of its input the batch began with.
std::uint64_t original_lines(Batch& batch);

}  // namespace linemill
