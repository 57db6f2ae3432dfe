// Fails, interrupts or shortens the Nth system call of a job, for every N.

#include <atomic>

#include "os/call.hpp"
#include "scenarios.hpp"

namespace linemill::testing {
namespace {

std::atomic<int> calls_left;
std::atomic<int> fault;
std::atomic<bool> hit_a_removal;

int disturb_nth_call(std::string_view call) {
  if (fault == os::kShorten && call != "read" && call != "write") return 0;
  if (--calls_left != 0) return 0;
  hit_a_removal = call == "remove";
  return fault;
}

// Calls `check` with the error of each run, until one ends before its fault.
void disturb_each_call(const Workplace& place, int kind,
                       const std::function<void(const std::string&)>& check) {
  fault = kind;
  int nth = 0;
  do {
    Workplace::put(place.before);
    calls_left = ++nth;
    os::fault_hook = disturb_nth_call;
    const std::string error = error_of([&] { place.run(); });
    os::fault_hook = nullptr;
    SCOPED_TRACE("call " + std::to_string(nth) + ": " + error);
    check(error);
  } while (calls_left <= 0 && !::testing::Test::HasFailure());
  EXPECT_GT(nth, 2);
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string between(const std::string& text, std::string_view start, std::string_view end) {
  const std::size_t from = text.find(start) + start.size();
  return text.substr(from, text.find(end, from) - from);
}

// Whether the error says that this file is new, or gone if the job removes it.
bool is_said_to_be_new(const std::string& path, const std::string& error, const Workplace& place) {
  if (error.empty()) return true;
  if (path == place.job.rejects) {
    return has(error, "rejects is new") || has(error, "complete and in place");
  }
  if (error.starts_with("bad is complete")) return false;
  if (has(error, "as they were: ")) return !has(between(error, "as they were:", ")"), " " + path);
  if (has(error, " on are as they were")) {
    const bool is_withdrawn = has(error, "no file was added") && !place.before.contains(path);
    return !is_withdrawn && path < between(error, " from ", " on are");
  }
  return has(error, "complete and in place");
}

// What the folder must hold after this error. Surplus old parts may be there or not.
Files promised_by(const std::string& error, const Workplace& place, const Files& found) {
  Files promised;
  for (const Files* files : {&place.before, &place.after}) {
    for (const auto& [path, bytes] : *files) {
      const bool is_surplus = !place.after.contains(path) && has(error, "complete and in place");
      const bool is_new =
          is_surplus ? !found.contains(path) : is_said_to_be_new(path, error, place);
      if (is_new == (files == &place.after)) promised[path] = bytes;
    }
  }
  return promised;
}

Files files_but_litter(const Workplace& place) {
  Files found = place.files();
  // Nothing can be done about a hidden file whose removal is the call that fails.
  if (hit_a_removal)
    std::erase_if(found, [](auto& each) { return each.first.starts_with(".linemill-"); });
  return found;
}

class Faults : public ::testing::TestWithParam<Scenario> {};

TEST_P(Faults, GiveTheRightBytesOrAnErrorThatSaysWhichFilesAreNew) {
  const Workplace place(GetParam(), false);
  disturb_each_call(place, ENOSPC, [&](const std::string& error) {
    const Files found = files_but_litter(place);
    EXPECT_EQ(found, promised_by(error, place, found));
    EXPECT_TRUE(error.empty() || has(error, "No space left") || has(error, "no memory left"));
  });
}

TEST_P(Faults, LeaveACheckpointFromWhichTheSameJobFinishes) {
  const Workplace place(GetParam(), true);
  disturb_each_call(place, EIO, [&](const std::string& error) {
    const Files found = files_but_litter(place);
    if (place.job.in_place) {
      for (const auto& [path, bytes] : found) {
        EXPECT_TRUE(bytes == place.before.at(path) || bytes == place.after.at(path)) << path;
      }
    } else {
      EXPECT_EQ(found, promised_by(error, place, found));
    }
    if (!error.empty()) {
      EXPECT_EQ(place.run().rejected, place.rejected);
    }
    EXPECT_EQ(files_but_litter(place), place.after);
    EXPECT_EQ(Workplace::checkpoints(), std::vector<std::string>{});
  });
}

TEST_P(Faults, ThatAreInterruptionsOrShortTransfersChangeNothing) {
  for (const bool resumes : {false, true}) {
    const Workplace place(GetParam(), resumes);
    for (const int kind : {EINTR, os::kShorten}) {
      // One loop repeats every interrupted call, so checkpoints would add nothing but time.
      if (resumes && kind == EINTR) continue;
      disturb_each_call(place, kind, [&](const std::string& error) {
        EXPECT_EQ(error, "");
        EXPECT_EQ(place.files(), place.after);
      });
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Faults, ::testing::ValuesIn(scenarios()), name_of_test);

TEST(FaultsInALargeFile, WhichHasSpaceSetAsideLeaveItOldOrNew) {
  const std::string text = std::string(400'000, 'x') + '\n' + std::string(900'000, '\n');
  const Workplace place({"",
                         {{"in", text}, {"out", "old"}},
                         [](Job& job) {
                           job.output = "out";
                           job.block_size = 0;
                         }},
                        false);
  disturb_each_call(place, ENOSPC, [&](const std::string& error) {
    const Files found = files_but_litter(place);
    EXPECT_TRUE(found == promised_by(error, place, found));
  });
}

}  // namespace
}  // namespace linemill::testing
