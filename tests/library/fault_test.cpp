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

// Has `check` look at what is left after each run, with the run's error.
void fail_each_call(const std::function<Job(const Scratch&)>& prepare,
                    const std::function<void(const Scratch&, const std::string&)>& check) {
  fault = ENOSPC;
  for (int nth = 1; nth == 1 || calls_left <= 0; ++nth) {
    const Scratch scratch;
    const Job job = prepare(scratch);
    calls_left = nth;
    os::fault_hook = fail_nth_call;
    const std::string error = error_of([&] { run(job); });
    os::fault_hook = nullptr;
    SCOPED_TRACE(std::to_string(nth) + ": " + error);
    check(scratch, error);
  }
}

TEST(Faults, LeaveAFileThatIsEditedInPlaceOldOrNew) {
  fail_each_call(
      [](const Scratch& scratch) {
        Job job;
        job.inputs = {scratch.write("f", "ab\ncd\n")};
        job.steps = {step("drop", "1")};
        job.in_place = true;
        job.block_size = 4;
        return job;
      },
      [](const Scratch& scratch, const std::string& error) {
        const bool edited = error.empty() || error.find("and in place") != std::string::npos;
        EXPECT_EQ(scratch.read("f"), edited ? "b\nd\n" : "ab\ncd\n");
        EXPECT_EQ(scratch.names(), std::vector<std::string>{"f"});
      });
}

TEST(Faults, GiveAllPartsOrNone) {
  fail_each_call(
      [](const Scratch& scratch) {
        Job job;
        job.inputs = {scratch.write("in", "a\nb\nc\n")};
        job.output = scratch.path("p{}");
        job.split_lines = 1;
        job.block_size = 4;
        return job;
      },
      [](const Scratch& scratch, const std::string& error) {
        EXPECT_EQ(scratch.names().size(), error.empty() ? 4U : 1U);
        EXPECT_EQ(scratch.read("p00001") + scratch.read("p00002") + scratch.read("p00003"),
                  error.empty() ? "a\nb\nc\n" : "");
      });
}

}  // namespace
}  // namespace linemill::testing
