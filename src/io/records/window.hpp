#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "os/file.hpp"

namespace linemill::records {

// A view of a file's bytes that slides as it is asked to. Its memory follows the bytes that exist,
// whatever size is asked for.
class Window {
 public:
  // With a `size`, the file is read by offset, and no further than that. Without, it is a stream,
  // and each peek must start within the previous one or at its end.
  Window(const os::File& file, std::optional<std::uint64_t> size) : file_(file), size_(size) {}

  const std::string& name() const { return file_.name(); }
  std::optional<std::uint64_t> size() const { return size_; }

  // At least `wanted` bytes from `offset` on, or all that the file has. Valid until the next call.
  std::string_view peek(std::uint64_t offset, std::uint64_t wanted);

 private:
  void slide_to(std::uint64_t offset);
  void fill(std::uint64_t wanted);

  const os::File& file_;
  std::optional<std::uint64_t> size_;
  Budget budget_{UINT64_MAX};
  Buffer<char> buffer_{budget_};
  std::uint64_t start_ = 0;  // the offset of buffer_[0]
  std::size_t held_ = 0;
};

}  // namespace linemill::records
