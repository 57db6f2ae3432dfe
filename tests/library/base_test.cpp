#include <algorithm>

#include "base/buffer.hpp"
#include "base/numbers.hpp"
#include "base/relay.hpp"
#include "os/machine.hpp"
#include "os/thread.hpp"
#include "scratch.hpp"

namespace linemill::testing {
namespace {

TEST(Sizes, UnitsArePowersOf1024) {
  EXPECT_EQ(parse_size("7"), 7U);
  EXPECT_EQ(parse_size("300M"), 300 * kMiB);
  EXPECT_EQ(parse_size("1.5g"), 1536 * kMiB);
  EXPECT_EQ(parse_size("2T"), 2048 * kGiB);
}

TEST(Sizes, AnythingElseIsRefused) {
  for (const char* text : {"", "M", "-1K", "1.5", "1X", " 1", "nanK", "infK", "99999999999T"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Errors, StayOnOneLineAndCannotDriveATerminal) {
  EXPECT_STREQ(Error("a\nb\x1b[2J\xc2\x9b é").what(), "a\\nb\\x1b[2J\\u009b é");
}

TEST(Buffers, AreChargedUntilReleased) {
  Budget budget(1000);
  Buffer<char> first(budget);
  Buffer<char> second(budget);
  first.reserve(600);
  EXPECT_NE(error_of([&] { second.reserve(600); }).find("--memory"), std::string::npos);
  first.release();
  EXPECT_NE(second.reserve(600), nullptr);
}

TEST(Relays, GiveEachParcelToOneWorkerWhoeverMadeIt) {
  constexpr int kParcels = 400;
  Relay<int> relay;
  int next = 0;
  int handed_over = 0;
  std::vector<std::atomic<int>> received(kParcels);
  os::run_lanes(4, [&](std::size_t /*lane*/) {
    for (int parcel = -1;; ++received.at(parcel)) {
      const auto hold = relay.enter(&parcel);
      for (bool is_needed = hold != nullptr; is_needed;) {
        if (next == kParcels) return;
        parcel = next++;
        // The first is sure to be handed over, and of the others some are.
        while (!(is_needed = relay.hand_over(parcel)) && handed_over == 0)
          std::this_thread::yield();
        handed_over += is_needed ? 1 : 0;
        if (next % 8 == 0) std::this_thread::sleep_for(Relay<int>::kBrief);
      }
    }
  });
  EXPECT_EQ(std::count(received.begin(), received.end(), 1), kParcels);
}

TEST(Lanes, AllRunAndTheLowestFailureIsThrown) {
  std::atomic<std::size_t> sum = 0;
  const auto body = [&](std::size_t lane) {
    sum += lane;
    if (lane >= 2) throw Error(std::to_string(lane));
  };
  EXPECT_EQ(error_of([&] { os::run_lanes(5, body); }), "2");
  EXPECT_EQ(sum, 10U);
}

TEST(Cgroups, TheTightestAncestorCounts) {
  const Scratch scratch;
  scratch.write("a/cpu.max", "250000 100000\n");
  scratch.write("a/b/cpu.max", "max 100000\n");
  scratch.write("a/memory.max", "9000\n");
  scratch.write("a/b/memory.max", "4000\n");
  const auto limits = os::read_cgroup_limits(scratch.write("own", "0::/a/b\n"), scratch.path(""));
  EXPECT_EQ(limits.cpus, 3U);
  EXPECT_EQ(limits.memory, 4000U);
}

TEST(Cgroups, VersionOneIsRead) {
  const Scratch scratch;
  scratch.write("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  scratch.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  scratch.write("memory/job/memory.limit_in_bytes", "5000\n");
  const auto own = scratch.write("own", "4:cpu,cpuacct:/docker/1\n3:memory:/job\n2:cpuset:/\n");
  const auto limits = os::read_cgroup_limits(own, scratch.path(""));
  EXPECT_EQ(limits.cpus, 2U);
  EXPECT_EQ(limits.memory, 5000U);
}

}  // namespace
}  // namespace linemill::testing
