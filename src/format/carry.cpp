#include "format/carry.hpp"

#include <algorithm>
#include <cstring>

#include "base/append.hpp"

namespace linemill {

void Carry::extend(std::string_view bytes, Ticket& ticket) {
  if (size_ + bytes.size() > oversize_ && !oversize_turn_) {
    oversize_turn_ = oversize_order_.enter_at(oversize_count_++, ticket);
  }
  append_to(bytes_, size_, bytes);
}

Turnstile::Turn Carry::complete(Chunk& chunk, std::size_t whole, Batch& batch) {
  const std::string_view rest = chunk.view().substr(whole);
  batch.assign(join(chunk, whole, batch.ticket));
  Turnstile::Turn oversize = std::move(oversize_turn_);
  // If the buffers were swapped, the rest already lies in ours, which then does not move.
  size_ = rest.size();
  std::memmove(bytes_.reserve(rest.size()), rest.data(), rest.size());
  return oversize;
}

// The result is in memory that the chunk owns.
std::string_view Carry::join(Chunk& chunk, std::size_t whole, Ticket& ticket) {
  if (size_ <= chunk.room_in_front()) {
    char* const start = chunk.bytes.data() - size_;
    std::copy_n(bytes_.data(), size_, start);
    return {start, size_ + whole};
  }
  extend(chunk.view().substr(0, whole), ticket);
  std::swap(bytes_, chunk.buffer);
  return {chunk.buffer.data(), size_};
}

}  // namespace linemill
