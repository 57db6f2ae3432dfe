#include "io/lookahead.hpp"

#include <cstring>
#include "base/append.hpp"

namespace linemill {

Lookahead::Lookahead(std::shared_ptr<Reader> reader, Chunk& first, Budget& budget)
    : reader_(std::move(reader)), chunk_(budget), joined_(budget) {
  std::swap(chunk_, first);
  bytes_ = chunk_.view();
}

void Lookahead::consume(std::size_t size) {
  bytes_.remove_prefix(size);
  consumed_ += size;
}

void Lookahead::read_more() {
  std::size_t kept = bytes_.size();
  if (kept > 0 && bytes_.data() != joined_.data()) {
    std::memmove(is_joined_ ? joined_.data() : joined_.reserve(kept), bytes_.data(), kept);
  }
  reader_->read(chunk_);
  bytes_ = chunk_.view();
  is_joined_ = kept > 0;
  if (!is_joined_) return;
  append_to(joined_, kept, bytes_);
  bytes_ = {joined_.data(), kept};
}

bool Lookahead::try_extend(std::size_t size) {
  const std::size_t before = bytes_.size();
  while (bytes_.size() < size && !ended() && !stalled()) read_more();
  return bytes_.size() > before;
}

}  // namespace linemill
