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

void fail_among_renames(const Error& error, bool has_replaced, const std::string& next) {
  if (!has_replaced) fail("{}; the output is as it was", error.what());
  fail("{}; no file was added, those from {} on are as they were, and those before it are new",
       error.what(), next);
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
  } catch (const Error& error) {
    fail_among_renames(error, withdraw(named, old), files_[named]->path());
  }
  try {
    for (const std::string& path : old) {
      if (!std::ranges::binary_search(files_, path, {}, &AtomicFile::path)) os::remove(path);
    }
  } catch (const Error& error) {
    fail("the new parts are complete and in place, but old ones are left from {}", error.what());
  }
  const auto synced = std::ranges::find_if(files_, &AtomicFile::is_synced);
  if (synced != files_.end() || !old.empty()) sync_name(old.empty() ? (*synced)->path() : old[0]);
}

// A file that replaced another has to stay, or there would be neither.
bool FileSet::withdraw(std::size_t count, const std::vector<std::string>& old) noexcept {
  bool has_replaced = false;
  for (std::size_t i = 0; i < count; ++i) {
    const bool replaced = std::ranges::binary_search(old, files_[i]->path());
    if (!replaced) os::try_remove(files_[i]->path());
    has_replaced = has_replaced || replaced;
  }
  return has_replaced;
}

}  // namespace linemill
