#pragma once

#include <cstdint>
#include <string_view>

#include "base/gate.hpp"
#include "format/batch.hpp"
#include "io/reader.hpp"

namespace linemill {

// The unfinished record, or block of records, that one chunk leaves to the next. It sees the chunks
// one at a time, in order.
class Carry {
 public:
  // One longer than `oversize` waits until the previous such has been written, so that the memory
  // they take does not multiply by the number of workers.
  Carry(std::size_t oversize, Gate& gate, Budget& budget)
      : oversize_(oversize), bytes_(budget), oversize_order_(gate) {}

  std::size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }

  // For a chunk in which it does not end.
  void extend(std::string_view bytes, Ticket& ticket);

  // Gives the batch what was carried and the chunk's first `whole` bytes, and carries the rest.
  // Returns a turn if what was carried is oversize; hold it until its memory has been freed.
  [[nodiscard]] Turnstile::Turn complete(Chunk& chunk, std::size_t whole, Batch& batch);

 private:
  std::string_view join(Chunk& chunk, std::size_t whole, Ticket& ticket);

  std::size_t oversize_;
  Buffer<char> bytes_;
  std::size_t size_ = 0;

  Turnstile oversize_order_;
  std::uint64_t oversize_count_ = 0;
  Turnstile::Turn oversize_turn_{nullptr, {}};
};

}  // namespace linemill
