#pragma once

#include <linemill/error.hpp>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/budget.hpp"
#include "io/atomic_file.hpp"

namespace linemill {

// Whether something has the name of this output. Throws unless that is a regular file, and no
// input.
bool check_old_file(const std::string& path, const std::set<os::FileId>& inputs);

// Throws unless a new set of files may take the place of the `old` ones: only with `force`, only if
// they are regular files, and never if one is among the `inputs`.
void check_old_files(const std::vector<std::string>& old, bool force,
                     const std::vector<os::Status>& inputs);

// For a failure while a set of files is taking its names, with old ones replaced in the order of
// their names and new ones withdrawn. Adds what has become of them. `next` was not replaced.
[[noreturn]] void fail_among_renames(const Error& error, bool has_replaced,
                                     const std::string& next);

// Files of one folder that take their names together. Without publish(), none of them stays.
class FileSet {
 public:
  explicit FileSet(Budget& budget);

  // Takes a file that has been written to its end. Thread-safe.
  void add(std::unique_ptr<AtomicFile> file);

  // Does all that can fail short of the renames.
  void seal();
  // Names the files, and then removes those of `old` that none of them has replaced.
  void publish(std::vector<std::string> old = {});

 private:
  // Returns whether any of the first `count` had replaced an old file.
  bool withdraw(std::size_t count, const std::vector<std::string>& old) noexcept;

  // So many stay open and nameless, where even SIGKILL leaves nothing. The rest get hidden names.
  const std::size_t most_open_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<AtomicFile>> files_;
  Charge charge_;
};

}  // namespace linemill
