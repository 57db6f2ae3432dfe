#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/atomic_file.hpp"
#include "os/file.hpp"

namespace linemill {

// What an output path means. A regular file, new or old, is an AtomicFile. Standard output ("-"),
// another inherited descriptor, a device or a FIFO is written directly.
class Destination {
 public:
  // Opening a FIFO waits for its reader, or for `stop`.
  Destination(const std::string& path, bool sync, const os::Event* stop = nullptr);
  // A regular file that is written as `kept`.
  Destination(const std::string& path, const Kept& kept)
      : atomic_(std::make_unique<AtomicFile>(path, kept)),
        stop_(nullptr),
        sync_(true),
        appended_(kept.size) {}
  // A new regular file that the caller keeps out of sight by other means. It is written directly.
  Destination(os::File file, bool sync) : direct_(std::move(file)), stop_(nullptr), sync_(sync) {}

  const os::File& file() const { return atomic_ ? atomic_->file() : direct_; }
  // Null if the destination is written directly, and so only in order.
  AtomicFile* atomic() { return atomic_.get(); }
  // Hands the file over, to be published with others. Nothing can be written afterwards.
  std::unique_ptr<AtomicFile> release() { return std::move(atomic_); }
  bool is_regular() const { return regular_; }

  // Writes after what append() wrote before.
  void append(os::File::Pieces pieces);

  // Publishes or closes. Without this call, an AtomicFile never appears.
  void commit();

 private:
  std::unique_ptr<AtomicFile> atomic_;
  os::File direct_;
  const os::Event* stop_;
  bool sync_;
  bool regular_ = true;
  std::uint64_t appended_ = 0;
};

// The inherited descriptor that an output's path stands for, or else a closed file.
// Opening /dev/stdout by name would lose the offset and the append mode of a redirect.
os::File open_inherited(const std::string& path);

// Whether the path is, or would become, a regular file that this process has no descriptor for.
bool names_plain_file(const std::string& path);

// The file that writing to `path` would change or replace, if there is one.
std::optional<os::Status> destination_status(const std::string& path);

}  // namespace linemill
