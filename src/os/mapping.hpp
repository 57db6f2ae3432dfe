#pragma once

#include <cstdint>
#include <span>

#include "os/file.hpp"

namespace linemill::os {

// A read-only mapping of a file's first `size` bytes. Touching a page that the file no longer has
// would raise SIGBUS, so only the kernel ever reads it. Thread-safe.
class Mapping {
 public:
  Mapping(const File& file, std::uint64_t size);
  Mapping(const Mapping&) = delete;
  ~Mapping();

  // Stops short at a page that cannot be read. Bytes between the file's end and the end of its last
  // page come as NULs.
  std::size_t copy(std::span<char> into, std::uint64_t offset) const;
  // Stops counting these pages as the process's memory. They can still be read.
  void release(std::uint64_t offset, std::uint64_t size) const;

 private:
  const File& file_;
  char* start_ = nullptr;
  std::uint64_t size_;
};

}  // namespace linemill::os
