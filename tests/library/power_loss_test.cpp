// Cuts the power before each system call of a job: a model of the disk keeps only what was synced.

#include <fcntl.h>

#include <mutex>
#include <set>

#include "base/checksum.hpp"
#include "engine/resume/checkpoint.hpp"
#include "os/call.hpp"
#include "scenarios.hpp"

namespace linemill::testing {
namespace {

namespace fs = std::filesystem;

// A file has the bytes of its last sync. For names there are two extremes: each folder as of its
// last sync, or all as they are now. A rename is never half done.
class Disk {
 public:
  Disk() : root_(inode_at(".")) { sync_all("."); }
  Disk(const Disk&) = delete;
  ~Disk() {
    for (const auto& [inode, descriptor] : held_) close(descriptor);
  }

  void sync(int descriptor) {
    const std::lock_guard lock(mutex_);
    if (descriptor == os::kWholeFileSystem) return sync_all(".");
    sync_one("/proc/self/fd/" + std::to_string(descriptor));
  }

  void note_possible_losses() {
    const std::lock_guard lock(mutex_);
    images.insert(image(false));
    images.insert(image(true));
  }

  Files image(bool has_latest_names) {
    Files files;
    add_folder(root_, "", has_latest_names, files);
    return files;
  }

  std::set<Files> images;

 private:
  using Entries = std::map<std::string, ino_t>;  // a folder's name ends in a slash

  // Each is held open, so that its number is not used again. 0 if it has gone.
  ino_t inode_at(const std::string& path) {
    const int descriptor = open(path.c_str(), O_PATH | O_CLOEXEC);
    struct stat status{};
    if (descriptor < 0 || fstat(descriptor, &status) != 0) return 0;
    if (!held_.emplace(status.st_ino, descriptor).second) close(descriptor);
    return status.st_ino;
  }

  Entries entries_of(const std::string& folder) {
    Entries entries;
    std::error_code gone;
    for (const auto& entry : fs::directory_iterator(folder, gone)) {
      const std::string name =
          entry.path().filename().string() + (entry.is_directory(gone) ? "/" : "");
      if (const ino_t inode = inode_at(entry.path())) entries[name] = inode;
    }
    return entries;
  }

  void sync_one(const std::string& path) {
    const ino_t inode = inode_at(path);
    if (!fs::is_directory(path)) {
      std::ostringstream bytes;
      bytes << std::ifstream(path, std::ios::binary).rdbuf();
      bytes_[inode] = bytes.str();
      return;
    }
    Entries entries = entries_of(path);
    for (const auto& entry : entries) {
      for (auto& other : folders_) {
        std::erase_if(other.second, [&](auto& old) { return old.second == entry.second; });
      }
    }
    folders_[inode] = std::move(entries);
  }

  void sync_all(const std::string& folder) {
    sync_one(folder);
    for (const auto& entry : fs::recursive_directory_iterator(folder)) sync_one(entry.path());
  }

  void add_folder(ino_t folder, const std::string& path, bool has_latest_names, Files& files) {
    for (const auto& [name, inode] :
         has_latest_names ? entries_of("./" + path) : folders_[folder]) {
      files[path + name] = bytes_[inode];
      if (name.ends_with('/')) add_folder(inode, path + name, has_latest_names, files);
    }
  }

  std::mutex mutex_;
  std::map<ino_t, int> held_;
  std::map<ino_t, std::string> bytes_;
  std::map<ino_t, Entries> folders_;
  const ino_t root_;
};

Disk* disk = nullptr;

struct Losses {
  std::set<Files> during;
  Files afterwards;
};

Losses losses_in_a_run(const Workplace& place) {
  Disk model;
  disk = &model;
  os::sync_hook = [](int descriptor) { disk->sync(descriptor); };
  os::fault_hook = [](std::string_view) { return disk->note_possible_losses(), 0; };
  const std::string error = error_of([&] { place.run(); });
  os::fault_hook = nullptr;
  os::sync_hook = nullptr;
  disk = nullptr;
  EXPECT_EQ(error, "");
  return {std::move(model.images), model.image(false)};
}

Files named_files(const Workplace& place) {
  Files found = place.files();
  std::erase_if(found,
                [](auto& each) { return each.first.find(".linemill-") != std::string::npos; });
  return found;
}

void expect_old_or_new(const Workplace& place, bool new_files_too) {
  const Files found = named_files(place);
  for (const auto& [path, bytes] : found) {
    const bool is_old = place.before.contains(path) && place.before.at(path) == bytes;
    const bool is_new = place.after.contains(path) && place.after.at(path) == bytes;
    EXPECT_TRUE(is_old || is_new || (!new_files_too && !place.before.contains(path))) << path;
  }
  for (const auto& each : place.before) {
    EXPECT_TRUE(found.contains(each.first) || !place.after.contains(each.first)) << each.first;
  }
}

// The state of an edit in place ends in a digest of the stamps of the files that are done.
void restore_stamps_of_edits(const Workplace& place, const std::string& path) {
  if (!fs::exists(path)) return;
  const os::File file = os::File::open(path, O_RDONLY);
  auto state = Checkpoint::kSeal.open<Checkpoint::State>(file, 0, file.status().st_size);
  std::string& saved = state.snapshot.sink;
  std::string stamps;
  for (int i = 0; i < saved.front(); ++i) {
    const std::string& input = place.job.inputs[i];
    EXPECT_EQ(place.files().at(input), place.after.at(input));
    encode(Stamp::of(input), stamps);
    stamps = digest(stamps);
  }
  saved.replace(saved.size() - stamps.size(), stamps.size(), stamps);
  std::ofstream(path, std::ios::binary) << Checkpoint::kSeal.close(state);
}

// A real reboot leaves the inputs' times as they were, which putting the files back cannot.
void restore_stamps(const Workplace& place) {
  for (const std::string& folder : Workplace::checkpoints()) {
    const os::File file = os::File::open(folder + "/job", O_RDONLY);
    auto owner = Checkpoint::kSeal.open<Checkpoint::Owner>(file, 0, file.status().st_size);
    if (owner.inputs.empty()) restore_stamps_of_edits(place, folder + "/state");
    if (owner.inputs.empty() || place.job.inputs.empty()) continue;
    const std::string& input = place.job.inputs[place.job.in_place ? folder.back() - '1' : 0];
    if (place.files().at(input) == place.before.at(input)) owner.inputs = {Stamp::of(input)};
    std::ofstream(file.name(), std::ios::binary) << Checkpoint::kSeal.close(owner);
  }
}

class PowerLoss : public ::testing::TestWithParam<Scenario> {};

TEST_P(PowerLoss, LeavesEachReplacedFileOldOrNewAndWithSyncEachNewOneWhole) {
  Workplace place(GetParam(), false);
  for (const bool syncs : {false, true}) {
    place.job.sync = syncs;
    Workplace::put(place.before);
    const Losses losses = losses_in_a_run(place);
    for (const Files& image : losses.during) {
      Workplace::put(image);
      expect_old_or_new(place, syncs);
    }
    Workplace::put(losses.afterwards);
    EXPECT_TRUE(!syncs || named_files(place) == place.after);
  }
}

// The power goes once more during some of the resumed runs.
void expect_to_resume(const Workplace& place, int depth) {
  const Losses losses = losses_in_a_run(place);
  Workplace::put(losses.afterwards);
  EXPECT_EQ(named_files(place), place.after);
  std::size_t index = 0;
  for (const Files& image : losses.during) {
    SCOPED_TRACE(::testing::PrintToString(image));
    Workplace::put(image);
    expect_old_or_new(place, true);
    // The job was done, and its checkpoint gone.
    const bool has_checkpoint = std::ranges::any_of(Workplace::checkpoints(), [](auto& folder) {
      return folder.find("/file-") == std::string::npos;
    });
    if (!has_checkpoint && named_files(place) == place.after) continue;
    restore_stamps(place);
    if (depth == 0 && index++ % 8 == 0) {
      expect_to_resume(place, 1);
    } else {
      ASSERT_EQ(error_of([&] { place.run(); }), "");
      ASSERT_EQ(named_files(place), place.after);
    }
  }
}

TEST_P(PowerLoss, ThenResumingEqualsAnUnbrokenRun) {
  expect_to_resume(Workplace(GetParam(), true), 0);
}

INSTANTIATE_TEST_SUITE_P(Each, PowerLoss, ::testing::ValuesIn(scenarios()), name_of_test);

}  // namespace
}  // namespace linemill::testing
