#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "os/file.hpp"

namespace linemill {

// A regular file that appears under its name whole, or not at all. Until publish() it has no name,
// so even SIGKILL leaves nothing behind; on file systems without O_TMPFILE it has a hidden one,
// which the destructor removes. A file that it replaces keeps its mode, owner and attributes.
class AtomicFile {
 public:
  // A symbolic link is followed, and stays a link. A replacement is always synced before it takes
  // the name; with `sync`, a new file is too.
  AtomicFile(const std::string& path, bool sync);
  ~AtomicFile();

  const os::File& file() const { return file_; }

  // Writes at `offset`, with disk space set aside ahead of it. Thread-safe.
  void write_at(os::File::Pieces pieces, std::uint64_t offset);

  // Does all that can fail short of the rename, and closes the file under a hidden name. Several
  // files that belong together are all sealed before the first is published.
  void seal();
  void publish();

 private:
  void reserve_through(std::uint64_t end);
  std::string hidden_name() const;

  std::string path_;
  bool sync_;
  os::File file_;
  std::string hidden_;

  std::mutex reserving_;
  std::uint64_t reserved_ = 0;
  bool may_reserve_ = true;
};

}  // namespace linemill
