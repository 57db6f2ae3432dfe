#pragma once

#include <memory>

#include "io/reader.hpp"
#include "os/file.hpp"

namespace linemill {

// A way other than read(2) to the bytes that a regular file had when it was opened. It may give
// fewer than were asked for, and does so whenever it is in doubt. The rest is left to read(2),
// which alone decides where the file ends and whether it shrank.
class FileAccess {
 public:
  // Null for Io::read. `file` must outlive the result.
  static std::unique_ptr<FileAccess> open(const os::File& file, const os::Status& status,
                                          const ReadContext& context);
  virtual ~FileAccess() = default;

  // If so, copy() is called by one thread at a time, with rising offsets; or else by all at once.
  virtual bool needs_order() const = 0;
  virtual std::size_t copy(std::span<char> into, std::uint64_t offset) = 0;
};

}  // namespace linemill
