#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/buffer.hpp"
#include "io/destination.hpp"

namespace linemill {

// Numbered files of one folder that take their names together. Unlike a FileSet, it needs only a
// byte of memory for each: they wait in a hidden folder, under the names that they will have. That
// also shows whether the file system takes every name, and tells all of them apart.
// Without publish(), none of them stays.
class StagedFiles {
 public:
  using PathOf = std::function<std::string(std::size_t index)>;

  // There is at least one file. A replacement is always synced; with `sync`, a new file is too.
  // With `staging`, they wait in its folder, and stay there.
  StagedFiles(std::size_t count, PathOf path_of, bool sync, Budget& budget, const Staging* staging);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // Has `fill` write a file. One that `replaces` another gets its mode, owner and attributes.
  // Thread-safe for different indexes.
  void write(std::size_t index, bool replaces, const std::function<void(Destination&)>& fill);

  // Once all are written: does all that can fail short of the renames.
  void seal();
  void publish();

 private:
  enum class State : std::uint8_t { absent, added, replacing, named };

  std::string staged_path(const std::string& path) const;
  void take_name(const std::string& path, bool has_replaced) const;
  bool syncs_each() const;
  bool needs_sync() const;

  const std::size_t count_;
  const PathOf path_of_;
  const bool sync_;
  const bool kept_;
  const std::string folder_;
  os::File opened_folder_;
  Buffer<State> states_;
  bool published_ = false;
};

}  // namespace linemill
