#pragma once

#include <deque>
#include <mutex>
#include <span>

#include "io/input.hpp"

namespace linemill {

// Lets a job's workers open and read small files side by side, shortly before their turn. Nobody
// waits for this: a file that is not ready, or gave any trouble, is opened in its turn as usual.
// Thread-safe.
class ReadAhead {
 public:
  // The inputs outlive this.
  ReadAhead(std::span<const Input> inputs, const ReadContext& context, std::string encoding,
            unsigned threads);

  // For the worker that began this input, once it is done with `room`, which may change buffers.
  void read_after(std::size_t index, Chunk& room);

  // As open_input().
  OpenInput open(std::size_t index, Chunk& first);

 private:
  struct Slot {
    explicit Slot(Budget& budget) : text(budget) {}

    std::optional<std::size_t> index;
    OpenInput open;
    Chunk text;
    std::uint64_t bytes_read = 0;
  };

  void read(std::size_t index, Chunk& room);

  std::span<const Input> inputs_;
  ReadContext context_;
  std::string encoding_;
  std::mutex mutex_;
  std::deque<Slot> slots_;  // as many as it reads ahead by
};

}  // namespace linemill
