// Fails the Nth system call of a job, for every N.

#include <atomic>
#include <linemill/linemill.hpp>

#include "os/call.hpp"
#include "scratch.hpp"

namespace linemill::testing {
namespace {

std::atomic<int> calls_left;
std::atomic<int> fault;

int fail_nth_call(std::string_view /*call*/) {
  return --calls_left == 0 ? fault.load() : 0;
}

TEST(Faults, GiveTheRightFileOrAnErrorWithTheOldOneIntact) {
  const std::string text = std::string(400'000, 'x') + '\n' + std::string(900'000, '\n');
  for (const int code : {ENOSPC, EINTR}) {
    for (int nth = 1; nth == 1 || calls_left <= 0; ++nth) {
      const Scratch scratch;
      Job job;
      job.inputs = {scratch.write("in", text)};
      job.output = scratch.write("out", "old");
      calls_left = nth;
      fault = code;
      os::fault_hook = fail_nth_call;
      const std::string error = error_of([&] { run(job); });
      os::fault_hook = nullptr;

      SCOPED_TRACE(std::to_string(nth) + ": " + error);
      const bool published = error.empty() || error.find("in place") != std::string::npos;
      ASSERT_TRUE(scratch.read("out") == (published ? text : "old"));
      ASSERT_EQ(scratch.names(), (std::vector<std::string>{"in", "out"}));
      ASSERT_TRUE(error.empty() || error.find("No space left") != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace linemill::testing
