#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "io/destination.hpp"

namespace linemill {

// Writes blocks to a Destination in two halves: place() in order, then perform() in parallel.
//
// In a regular file, writes end on 64 KiB boundaries, which lets the page cache use large pages and
// gathers small blocks into few calls. The remainder is held for the next block.
class OrderedWriter {
 public:
  struct Placed {
    std::string_view held;
    std::string_view text;
    std::uint64_t offset = 0;
  };

  // The destination already has `size` bytes.
  OrderedWriter(Destination& destination, Budget& budget, std::uint64_t size = 0)
      : destination_(destination), held_(budget), held_offset_(size) {}

  // Puts `text` after all that was placed before. With `flush`, nothing is held back. `text` and
  // `scratch` belong to the result until it has been performed.
  [[nodiscard]] Placed place(std::string_view text, bool flush, Buffer<char>& scratch);

  // Thread-safe.
  void perform(const Placed& placed);

  // For an AtomicFile: writes what is held, and returns the size of all that has been placed.
  std::uint64_t flush();

 private:
  void hold(std::string_view text);

  Destination& destination_;
  Buffer<char> held_;
  std::size_t held_size_ = 0;
  std::uint64_t held_offset_;
};

}  // namespace linemill
