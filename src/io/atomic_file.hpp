#pragma once

#include <cstdint>
#include <limits>
#include <mutex>
#include <string>

#include "io/staging.hpp"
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
  // One that is written, and synced, as `kept`, and stays there: taking the name is left to others.
  AtomicFile(const std::string& path, const Kept& kept);
  ~AtomicFile();

  const os::File& file() const { return file_; }
  const std::string& path() const { return path_; }

  // Writes at `offset`, with disk space set aside ahead of it. Thread-safe.
  void write_at(os::File::Pieces pieces, std::uint64_t offset);

  // Sets no space aside beyond `size`, since giving a surplus back can mean waiting for the disk.
  // Call it before writing. The file may still grow larger.
  void reserve_at_most(std::uint64_t size) { most_reserved_ = size; }

  // Gives the file mode 0600, whatever one that it replaces had.
  void make_private();

  // Each of these four does those before it, if they are still to do.
  // Gives the file its attributes and syncs it. It stays open, and without a name.
  void complete();
  // Does all that can fail short of the rename, and closes the file under a hidden name. Several
  // files that belong together are all sealed before the first is published.
  void seal();
  // The rename. One sync_name() afterwards serves all the files of a folder.
  void take_name();
  void publish();

  // Whether complete() has synced it.
  bool is_synced() const { return sync_; }

 private:
  void reserve_through(std::uint64_t end);
  mode_t initial_mode() const;

  std::string path_;
  bool sync_;
  bool completed_ = false;
  bool private_ = false;
  bool kept_ = false;
  os::File file_;
  std::string hidden_;

  std::mutex reserving_;
  std::uint64_t reserved_ = 0;
  std::uint64_t most_reserved_ = std::numeric_limits<std::uint64_t>::max();
  bool may_reserve_ = true;
};

// A new, random path in the same folder, for what must stay out of sight until it is complete.
std::string hidden_name_beside(const std::string& path);

// Opens the file for reading and writing, cut to the size that is vouched for.
os::File open_kept(const Kept& kept, mode_t mode, const std::string& name);

// Makes the renames in this file's folder durable.
void sync_name(const std::string& path);

}  // namespace linemill
