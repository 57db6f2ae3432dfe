#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <linemill/job.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "base/numbers.hpp"
#include "os/event.hpp"

namespace linemill {

// A run of one input's bytes, cut without regard to records.
struct Chunk {
  explicit Chunk(Budget& budget) : buffer(budget), stored{Buffer<char>(budget)} {}

  // Makes `bytes` a new run of `size` bytes, for a reader to fill. Room is left in front of it for
  // the start of a record that began in the chunk before.
  std::span<char> prepare(std::size_t size) {
    const std::size_t headroom = std::min(size / (16 * kKiB) + 1, std::size_t{16}) * 4 * kKiB;
    return bytes = {buffer.reserve(headroom + size) + headroom, size};
  }

  std::string_view view() const { return {bytes.data(), bytes.size()}; }
  std::size_t room_in_front() const { return bytes.data() - buffer.data(); }

  Buffer<char> buffer;
  std::span<char> bytes;
  std::uint64_t end_offset = 0;  // in the input, of the byte after this chunk
  bool filled = true;            // false while Reader::fill() has yet to bring the bytes
  bool last = false;             // of its input
  bool stalled = false;          // the next chunk may be long in coming
  // What is wrong with the input right after these bytes. Such a chunk is never `last`, and asking
  // for the next one throws.
  std::string damage;

  // What a decompressing reader's claim() leaves for its fill().
  struct Stored {
    std::string_view view() const { return {buffer.data(), size}; }

    Buffer<char> buffer;
    std::size_t size = 0;
    std::uint64_t offset = 0;
  } stored;
};

// What all the readers of a job share.
struct ReadContext {
  Budget& budget;
  std::size_t block_size;
  const os::Event& stop;                   // ends a wait for input
  std::atomic<std::uint64_t>& bytes_read;  // as stored, for progress
  Io io = Io::read;
  // How large a chunk may be where the input cannot be cut into blocks.
  std::size_t largest_chunk = 0;

  // For reading bytes a second time, which is no progress.
  ReadContext counting_in(std::atomic<std::uint64_t>& counter) const {
    return {budget, block_size, stop, counter, Io::read, largest_chunk};
  }
};

// The bytes of one input.
class Reader {
 public:
  virtual ~Reader() = default;

  // Takes the next chunk and sets all its fields. Called for one chunk at a time, and not again
  // after the last. Work that needs no order should be left to fill().
  virtual void claim(Chunk& chunk) = 0;

  // Completes a chunk that claim() did not mark as filled. Called from many threads at once.
  virtual void fill(Chunk& /*chunk*/) {}

  // Goes on at `offset` if that spares reading what lies before it, and returns how much that is.
  virtual std::uint64_t skip_to(std::uint64_t /*offset*/) { return 0; }

  // Says that the job used the input only up to `offset`, for whoever reads the descriptor next.
  virtual void leave_at(std::uint64_t /*offset*/) {}

  void read(Chunk& chunk) {
    claim(chunk);
    if (!chunk.filled) fill(chunk);
    chunk.filled = true;
  }
};

}  // namespace linemill
