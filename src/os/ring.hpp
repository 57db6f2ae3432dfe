#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "os/file.hpp"

struct io_uring;

namespace linemill::os {

// Reads of one file that bypass the page cache and go on in the background, through io_uring. Each
// has one of `slots` numbers, which is free again after finish(). One thread at a time.
class DirectReads {
 public:
  // Of the address, the size and the offset of every read.
  static constexpr std::size_t kAlignment = 4096;

  DirectReads(const File& file, unsigned slots);
  DirectReads(const DirectReads&) = delete;
  // Waits for the reads in flight, since the kernel writes to their memory until they end.
  ~DirectReads();

  // Memory in huge pages reaches the device as a few large transfers, not as one for every page.
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;
  static void prefer_huge_pages(std::span<char> memory);

  void start(unsigned slot, std::span<char> into, std::uint64_t offset);
  // Waits for the read, and returns its size, which may be short of what the file has.
  std::size_t finish(unsigned slot);

 private:
  int collect_one();

  File direct_;
  std::unique_ptr<io_uring> ring_;
  std::vector<std::optional<int>> results_;
  unsigned in_flight_ = 0;
};

}  // namespace linemill::os
