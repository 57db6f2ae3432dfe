#pragma once

#include <poll.h>
#include <unistd.h>

#include <array>

#include "os/call.hpp"
#include "os/file.hpp"
#include "scratch.hpp"

namespace linemill::testing {

using Strings = std::vector<std::string>;

// Every call of one name fails while this lives.
class Failing {
 public:
  explicit Failing(std::string_view call) {
    failing = call;
    os::fault_hook = [](std::string_view name) { return name == failing ? ENOSPC : 0; };
  }
  ~Failing() { os::fault_hook = nullptr; }

 private:
  static inline std::string_view failing;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    reader = {ends[0], "reader"};
    writer = {ends[1], "writer"};
  }
  std::string path() const { return "/dev/fd/" + std::to_string(writer.descriptor()); }

  os::File reader;
  os::File writer;
};

inline std::string read_some(const os::File& file) {
  pollfd entry{file.descriptor(), POLLIN, 0};
  if (poll(&entry, 1, 60'000) != 1) return "nothing came";
  std::string bytes(1 << 16, '\0');
  bytes.resize(file.read(bytes));
  return bytes;
}

}  // namespace linemill::testing
