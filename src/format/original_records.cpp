#include "format/original_records.hpp"

#include <algorithm>

#include "format/block_framer.hpp"
#include "simd/scan.hpp"

namespace linemill {

std::string_view OriginalRecords::whole() const {
  if (batch_.framing) return rest_.substr(0, batch_.framing->first_record_size(rest_));
  return rest_.substr(0, std::min(rest_.find(batch_.original_eol()), rest_.size() - 1) + 1);
}

void OriginalRecords::skip_to(std::size_t place) {
  const bool spans_lines = batch_.framing && !began_binary(batch_);
  for (; place_ < place && !at_end(); ++place_) {
    const std::string_view record = whole();
    lines_ += spans_lines ? simd::count(record, batch_.original_eol()) : 1;
    rest_.remove_prefix(record.size());
  }
}

std::string_view OriginalRecords::content() const {
  const std::string_view record = whole();
  if (began_binary(batch_)) return record.substr(0, record.size() - 1);
  const char eol = batch_.original_eol();
  if (!record.ends_with(eol)) return record;
  return record.substr(0, record.size() - (eol == '\n' && record.ends_with("\r\n") ? 2 : 1));
}

std::uint64_t original_lines(Batch& batch) {
  return batch.framing && !began_binary(batch) ? simd::count(batch.original(), batch.original_eol())
                                               : batch.original_size();
}

}  // namespace linemill
