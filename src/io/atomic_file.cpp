#include "io/atomic_file.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/call.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"

namespace linemill {

AtomicFile::AtomicFile(const std::string& path, bool sync)
    : path_(os::follow_links(path)), sync_(sync) {
  const mode_t mode = initial_mode();
  file_ = os::File::try_open(os::folder_of(path_), O_TMPFILE | O_RDWR, mode, path);
  if (file_.is_open() && os::can_link(file_)) return;

  std::string name = hidden_name_beside(path_);
  os::File named = os::File::try_open(name, O_CREAT | O_EXCL | O_RDWR, mode, path);
  if (!named.is_open()) os::throw_errno(path, "create");
  file_ = std::move(named);
  hidden_ = std::move(name);
}

AtomicFile::AtomicFile(const std::string& path, const Kept& kept)
    : path_(os::follow_links(path)), sync_(true), kept_(true), reserved_(kept.size) {
  file_ = open_kept(kept, initial_mode(), path);
}

// A replacement stays private until it is given the old file's mode.
mode_t AtomicFile::initial_mode() const {
  if (!os::status_of(path_)) return 0666;
  os::require_writable(path_);
  return 0600;
}

AtomicFile::~AtomicFile() {
  if (!hidden_.empty()) os::try_remove(hidden_);
}

void AtomicFile::make_private() {
  os::set_mode(file_, 0600);
  private_ = true;
}

void AtomicFile::write_at(os::File::Pieces pieces, std::uint64_t offset) {
  std::uint64_t end = offset;
  for (const auto piece : pieces) end += piece.size();
  reserve_through(end);
  file_.write_at(pieces, offset);
}

// Writing into space that is already allocated spares ext4 its bookkeeping for every page. The
// steps grow with the file, so that a small one takes no space that others may need.
void AtomicFile::reserve_through(std::uint64_t end) {
  const std::lock_guard lock(reserving_);
  if (!may_reserve_ || end <= reserved_ || end < kMiB || end >= most_reserved_) return;
  const std::uint64_t target =
      std::min(end + std::min<std::uint64_t>(end, 64 * kMiB), most_reserved_);
  may_reserve_ = file_.try_reserve(reserved_, target - reserved_);
  reserved_ = target;
}

void AtomicFile::complete() {
  if (completed_) return;
  if (reserved_ > 0) file_.truncate(file_.status().st_size);
  if (os::status_of(path_)) {
    if (!private_) os::copy_attributes(path_, file_);
    sync_ = true;
  }
  if (sync_) file_.sync();
  completed_ = true;
}

void AtomicFile::seal() {
  if (!file_.is_open()) return;
  complete();
  if (hidden_.empty() && !kept_) {
    std::string name = hidden_name_beside(path_);
    os::link(file_, name);
    hidden_ = std::move(name);
  }
  file_.close();
}

void AtomicFile::take_name() {
  seal();
  if (kept_) return;
  os::rename(hidden_, path_);
  hidden_.clear();
}

void AtomicFile::publish() {
  take_name();
  if (sync_ && !kept_) sync_name(path_);
}

std::string hidden_name_beside(const std::string& path) {
  return fmt::format("{}/.linemill-{:016x}", os::folder_of(path), os::random_number());
}

os::File open_kept(const Kept& kept, mode_t mode, const std::string& name) {
  os::File file = os::File::try_open(kept.path, O_CREAT | O_RDWR, mode, name);
  if (!file.is_open()) os::throw_errno(kept.path, "create");
  if (static_cast<std::uint64_t>(file.status().st_size) < kept.size) {
    fail("{}: is shorter than its checkpoint says; remove the checkpoint to start afresh",
         kept.path);
  }
  file.truncate(kept.size);
  return file;
}

void sync_name(const std::string& path) {
  try {
    os::sync_folder(os::folder_of(path));
  } catch (const Error& error) {
    fail("{} is complete and in place, but may not survive a power loss: {}", path, error.what());
  }
}

}  // namespace linemill
