#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/paths.hpp"

namespace linemill {

// A file that outlives a run that fails, and how much of it an earlier run vouches for.
struct Kept {
  std::string path;
  std::uint64_t size = 0;
};

// Where a job that can be resumed writes: each file goes to `folder`, under its final name, is
// synced, and stays there. The checkpoint moves them out once all are complete.
struct Staging {
  Kept file_for(const std::string& path, std::uint64_t size = 0) const {
    return {folder + '/' + os::name_of(path), size};
  }

  std::string folder;
  std::string saved;                  // the sink's state at the last checkpoint, if there was one
  std::vector<std::string> obsolete;  // set by the sink: names of old files that are to go
};

}  // namespace linemill
