#include "io/file_set.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"

namespace linemill {

bool check_old_file(const std::string& path, const std::set<os::FileId>& inputs) {
  const auto status = os::status_of(path);
  if (status && inputs.contains(os::id_of(*status))) {
    fail_usage("{}: this input has the name of an output; write to other names", path);
  }
  if (os::follow_links(path) != path || (status && !os::is_regular(*status))) {
    fail("{}: has the name of an output, but is no regular file; remove it", path);
  }
  return status.has_value();
}

void check_old_files(const std::vector<std::string>& old, bool force,
                     const std::vector<os::Status>& inputs) {
  std::set<os::FileId> input_ids;
  for (const os::Status& input : inputs) input_ids.insert(os::id_of(input));
  for (const std::string& path : old) check_old_file(path, input_ids);
  if (old.empty() || force) return;
  fail("{}: already exists, and would pass for new output; use --force to replace old files",
       old.front());
}

FileSet::FileSet(Budget& budget)
    : most_open_(std::min<std::size_t>(os::descriptor_limit() / 8, 256)), charge_(budget) {}

void FileSet::add(std::unique_ptr<AtomicFile> file) {
  AtomicFile& added = *file;
  added.complete();
  std::unique_lock lock(mutex_);
  charge_.add(sizeof added + 3 * added.path().size());
  files_.push_back(std::move(file));
  if (files_.size() <= most_open_) return;
  lock.unlock();
  added.seal();
}

void FileSet::seal() {
  for (const auto& file : files_) file->seal();
  std::ranges::sort(files_, {}, &AtomicFile::path);
}

void FileSet::publish(std::vector<std::string> old) {
  std::ranges::sort(old);
  std::size_t named = 0;
  try {
    for (; named < files_.size(); ++named) files_[named]->take_name();
  } catch (const Error&) {
    withdraw(named, old);
    throw;
  }
  for (const std::string& path : old) {
    if (!std::ranges::binary_search(files_, path, {}, &AtomicFile::path)) os::remove(path);
  }
  const auto synced = std::ranges::find_if(files_, &AtomicFile::is_synced);
  if (synced != files_.end()) sync_name((*synced)->path());
}

// A file that replaced another has to stay, or there would be neither.
void FileSet::withdraw(std::size_t count, const std::vector<std::string>& old) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::ranges::binary_search(old, files_[i]->path())) os::try_remove(files_[i]->path());
  }
}

}  // namespace linemill
