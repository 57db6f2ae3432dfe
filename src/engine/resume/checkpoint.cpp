#include "engine/resume/checkpoint.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "base/checksum.hpp"
#include "io/atomic_file.hpp"
#include "os/paths.hpp"
#include "os/scratch.hpp"

namespace linemill {
namespace {

// Without this file, whatever else is in the folder is litter.
constexpr std::string_view kOwnerFile = "job";
constexpr std::string_view kStateFile = "state";
constexpr std::string_view kLockFile = "lock";

template <class T>
std::optional<T> read_if_there(const std::string& path) {
  if (!os::status_of(path)) return std::nullopt;
  const os::File file = os::File::open(path, O_RDONLY);
  return Checkpoint::kSeal.open<T>(file, 0, file.status().st_size);
}

template <class T>
void write(const std::string& path, const T& value) {
  AtomicFile file(path, true);
  file.write_at({Checkpoint::kSeal.close(value)}, 0);
  file.take_name();
  os::sync_folder(os::folder_of(path));
}

}  // namespace

std::string Checkpoint::folder_for(const std::string& output, std::string_view purpose) {
  constexpr std::size_t kLongestName = 120;
  const std::string path = os::follow_links(output);
  std::string name = os::name_of(path);
  const std::string_view folder(path.data(), path.size() - name.size());
  // A path has only one {}, which is that of the parts inside.
  for (std::size_t at = 0; (at = name.find("{}")) != std::string::npos;) name.replace(at, 2, "%%");
  return fmt::format("{}.linemill-{}-{}", folder, purpose,
                     name.size() <= kLongestName ? name : digest(name));
}

Checkpoint::Checkpoint(std::string folder, Owner owner)
    : folder_(std::move(folder)), owner_(std::move(owner)) {
  try {
    lock();
  } catch (const Error&) {
    os::try_remove_folder(folder_);
    throw;
  }
  auto stored = read_if_there<Owner>(path(kOwnerFile));
  if (!stored) {
    claim();
    return;
  }
  is_same_job_ = stored->digest == owner_.digest;
  owner_ = std::move(*stored);
}

void Checkpoint::lock() {
  os::make_folder(folder_, 0700);
  require_own_folder();
  lock_ = os::File::open(path(kLockFile), O_CREAT | O_RDWR, 0600);
  // The children of a run that was killed hold its lock for a moment longer.
  bool locked = lock_.try_lock();
  for (int tries = 0; !locked && tries < 25; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    locked = lock_.try_lock();
  }
  // A lock without a name is that of a run which has just done the job.
  const auto named = os::status_of(path(kLockFile));
  if (!locked || !named || !os::same_file(*named, lock_.status())) {
    fail("{}: another run has locked this folder", folder_);
  }
}

// Anybody can foresee the name, and make a folder of it in a place like /tmp.
void Checkpoint::require_own_folder() const {
  const os::Status ours = os::File::open(folder_, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).status();
  const auto above = os::status_of(os::folder_of(folder_));
  if (ours.st_uid != geteuid() && above && (above->st_mode & S_ISVTX) != 0) {
    fail("{}: this checkpoint is another user's; write to another name", folder_);
  }
}

void Checkpoint::claim() {
  try {
    clear();
    // Or else a power loss could bring an earlier job's state back.
    os::sync_folder(folder_);
    write(path(kOwnerFile), owner_);
    os::sync_folder(os::folder_of(folder_));
  } catch (const Error&) {
    remove_remains();
    throw;
  }
}

std::string Checkpoint::path(std::string_view name) const {
  return fmt::format("{}/{}", folder_, name);
}

void Checkpoint::require_same_job() const {
  if (!is_same_job_) refuse("the steps or the options have changed");
}

void Checkpoint::require_same(const std::vector<std::string>& inputs) const {
  if (inputs.size() != owner_.inputs.size()) refuse("the inputs have changed");
  if (const auto index = first_difference(stamps_of(inputs), owner_.inputs)) {
    refuse(fmt::format("the input {} has changed", inputs[*index]));
  }
}

void Checkpoint::refuse(std::string_view cause) const {
  fail("{}: {} since this checkpoint was made; remove it to start afresh", folder_, cause);
}

Checkpoint::State Checkpoint::load() const {
  State state = read_if_there<State>(path(kStateFile)).value_or(State{});
  const auto is_path = [](const std::string& name) { return name != os::name_of(name); };
  if (state.phase > Phase::publishing || std::ranges::any_of(state.obsolete, is_path)) {
    kSeal.fail_damaged(path(kStateFile));
  }
  return state;
}

void Checkpoint::save(const State& state) const {
  write(path(kStateFile), state);
}

void Checkpoint::remove() const {
  try {
    // Once the owner has gone, a crash makes a finished job look new. So what takes long goes
    // first.
    for (const std::string& name : os::names_in(folder_)) {
      const bool is_needed = name == kOwnerFile || name == kStateFile || name == kLockFile;
      if (!is_needed) os::remove_tree(path(name));
    }
    os::remove(path(kOwnerFile));
  } catch (const Error& error) {
    fail("the output is complete and in place, but its checkpoint is left: {}", error.what());
  }
  remove_remains();
}

bool Checkpoint::remove_if_unused() const noexcept {
  try {
    if (os::status_of(path(kStateFile))) return true;
    remove();
    return false;
  } catch (...) {
    return false;  // The failure that led here is the one to report.
  }
}

void Checkpoint::clear() const {
  for (const std::string& name : os::names_in(folder_)) {
    if (name != kLockFile) os::remove_tree(path(name));
  }
}

void Checkpoint::remove_remains() const noexcept {
  try {
    // The owner must not outlive the state, which would mean a job that has yet to begin.
    os::sync_folder(folder_);
    clear();
    os::remove(path(kLockFile));
    os::try_remove_folder(folder_);
  } catch (...) {
    return;  // The next run clears what is left.
  }
}

}  // namespace linemill
