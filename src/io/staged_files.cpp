#include "io/staged_files.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/error.hpp"
#include "io/file_set.hpp"
#include "os/call.hpp"
#include "os/paths.hpp"
#include "os/scratch.hpp"

namespace linemill {

StagedFiles::StagedFiles(std::size_t count, PathOf path_of, bool sync, Budget& budget,
                         const Staging* staging)
    : count_(count),
      path_of_(std::move(path_of)),
      sync_(sync || staging != nullptr),
      kept_(staging != nullptr),
      folder_(kept_ ? staging->folder : hidden_name_beside(path_of_(0))),
      states_(budget) {
  std::fill_n(states_.reserve(count), count, State::absent);
  // A sync of the file system reports only the failures since its descriptor was opened.
  if (!syncs_each()) opened_folder_ = os::File::open(os::folder_of(folder_), O_RDONLY);
  if (!kept_) os::make_private_folder(folder_);
}

StagedFiles::~StagedFiles() {
  if (kept_) return;
  for (std::size_t i = 0; !published_ && i < count_; ++i) {
    // A file that has replaced another has to stay, or there would be neither.
    if (states_[i] == State::named) os::try_remove(path_of_(i));
    if (states_[i] == State::added || states_[i] == State::replacing) {
      os::try_remove(staged_path(path_of_(i)));
    }
  }
  os::try_remove_folder(folder_);
}

std::string StagedFiles::staged_path(const std::string& path) const {
  return fmt::format("{}/{}", folder_, os::name_of(path));
}

// Each sync waits for the disk, so many files share one, although that takes in other programs'
// data.
bool StagedFiles::syncs_each() const {
  constexpr std::size_t kMostSyncs = 1000;
  return count_ <= kMostSyncs;
}

bool StagedFiles::needs_sync() const {
  return sync_ || std::count(states_.data(), states_.data() + count_, State::replacing) > 0;
}

void StagedFiles::write(std::size_t index, bool replaces,
                        const std::function<void(Destination&)>& fill) {
  const std::string path = path_of_(index);
  if (replaces) os::require_writable(path);
  os::File file = os::File::try_open(staged_path(path), O_CREAT | O_EXCL | O_WRONLY, 0666, path);
  if (!file.is_open() && errno == EEXIST) {
    fail("{}: this file system takes the name for that of another key's file", path);
  }
  if (!file.is_open()) os::throw_errno(path, "create");
  states_[index] = replaces ? State::replacing : State::added;

  Destination destination(std::move(file), (sync_ || replaces) && syncs_each());
  fill(destination);
  if (replaces) os::copy_attributes(path, destination.file());
  destination.commit();
}

void StagedFiles::seal() {
  if (!syncs_each() && needs_sync()) os::sync_file_system(opened_folder_);
}

void StagedFiles::publish() {
  if (kept_) return;
  const bool syncs = needs_sync();
  // New files first, since those can be taken back.
  std::vector<std::string> replacing;
  for (std::size_t i = 0; i < count_; ++i) {
    std::string path = path_of_(i);
    if (states_[i] == State::replacing) {
      replacing.push_back(std::move(path));
    } else {
      take_name(path, false);
      states_[i] = State::named;
    }
  }
  std::ranges::sort(replacing);
  for (const std::string& path : replacing) take_name(path, &path != replacing.data());
  published_ = true;
  if (syncs) sync_name(path_of_(0));
}

void StagedFiles::take_name(const std::string& path, bool has_replaced) const {
  try {
    os::rename(staged_path(path), path);
  } catch (const Error& error) {
    fail_among_renames(error, has_replaced, path);
  }
}

}  // namespace linemill
