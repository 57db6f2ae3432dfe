#include <fmt/format.h>

#include <atomic>
#include <linemill/linemill.hpp>
#include <random>
#include <thread>

#include "streams.hpp"

namespace linemill::testing {
namespace {

using Names = std::vector<std::string>;

Job job_of(std::vector<Step> steps, std::uint64_t block_size = 0) {
  Job job;
  job.steps = std::move(steps);
  job.block_size = block_size;
  job.threads = 3;
  return job;
}

std::string numbers(int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format("{}\n", i);
  return text;
}

TEST(OwnSteps, ALambdaAgreesWithTheBuiltInStep) {
  const Step own = rewrite([](std::string_view line, LineWriter& out) {
    out.append(line.substr(0, line.size() / 3));
    out.append(line.substr(line.size() / 3 * 2));
  });
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 3000) {
    for (auto left = random() % 150; left > 0; --left) text += static_cast<char>('a' + left % 26);
    text += random() % 2 == 0 ? "\n" : "\r\n";
  }
  text += "no ending";
  const std::string expected = transform(job_of({step("drop", "2of3")}), text);
  for (const int block_size : {1, 7, 100, 0}) {
    EXPECT_EQ(transform(job_of({own}, block_size), text), expected) << block_size;
  }
}

TEST(OwnSteps, RunAmongBuiltInOnesInTheOrderGiven) {
  const Job job = job_of({
      step("drop", "1"),
      filter([](std::string_view line) { return line.size() != 1; }),
      rewrite([](std::string_view line, LineWriter& out) {
        out.append("<");
        fmt::format_to(std::back_inserter(out), "{}\n{}", line, line.size());
      }),
      step("drop", "2"),
  });
  EXPECT_EQ(transform(job, "abc\r\nde\nfghi"), "<c\n2\r\n<hi\n3");
}

TEST(OwnSteps, ReadFieldsByNameInAnyFormat) {
  Job job = job_of({
      filter({"city", "n"}, [](const Fields& row) { return row["n"] != "1"; }),
      rewrite({"city"}, [](const Fields& row, LineWriter& out) { out.append(row["city"]); }),
  });
  job.format = Format::csv;
  EXPECT_EQ(transform(job, "n,City\n1,Ulm\n2,\"G\"\"raz\"\n"), "n,City\nG\"raz\n");
  job.format = Format::jsonl;
  EXPECT_EQ(transform(job, R"({"n":2,"city":"\u0041"})"), "A");
  EXPECT_EQ(error_of([&] { transform(job, "{}\n{\n"); }).substr(0, 14), "input: line 2:");
}

TEST(OwnSteps, MayWriteFarMoreThanTheyRead) {
  const std::string filler(100'000, 'x');
  const Job job = job_of({rewrite([&](std::string_view, LineWriter& out) { out.append(filler); })});
  EXPECT_EQ(transform(job, "\n\n\n"), fmt::format("{0}\n{0}\n{0}\n", filler));
}

TEST(OwnSteps, InOrderMayKeepState) {
  const Step count = in_order(rewrite(
      [n = 0](std::string_view, LineWriter& out) mutable { out.append(std::to_string(++n)); }));
  const Job job = job_of({count}, 16);
  EXPECT_EQ(transform(job, std::string(2000, '\n')), numbers(2000));
  EXPECT_EQ(transform(job, "\n"), "1\n") << "each run starts from the job's own copy";
}

TEST(OwnSteps, TheEarliestExceptionReachesTheCallerAndNothingIsPublished) {
  const auto check = [](std::string_view line) {
    if (line.size() > 3) throw std::string(line);
    return true;
  };
  const Scratch scratch;
  for (const Step& own : {filter(check), rewrite([&](auto line, auto&) { check(line); })}) {
    Job job = job_of({own}, 64);
    job.inputs = {scratch.write("in", numbers(3000))};
    job.output = scratch.write("out", "old");
    try {
      run(job);
      ADD_FAILURE();
    } catch (const std::string& line) {
      EXPECT_EQ(line, "1000");
    }
    EXPECT_EQ(scratch.read("out"), "old");
    EXPECT_EQ(scratch.names(), (Names{"in", "out"}));
  }
}

TEST(Jobs, ReportProgressOnTheCallersThreadAndCanBeCancelled) {
  const Scratch scratch;
  std::atomic<bool> cancel = false;
  Job job = job_of({filter([&](std::string_view) {
    cancel.wait(false);
    return true;
  })});
  job.inputs = {scratch.write("in", "a\nb\n")};
  job.output = scratch.path("out");
  Control control;
  control.cancel = &cancel;
  control.progress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (progress.bytes_read == 0) return;
    EXPECT_EQ(progress.bytes_total, 4U);
    cancel = true;
    cancel.notify_all();
  };
  EXPECT_EQ(error_of([&] { run(job, control); }), "the job was cancelled");
  EXPECT_EQ(scratch.names(), Names{"in"});
}

TEST(Jobs, AWrongStepIsNamed) {
  EXPECT_EQ(error_of([] { transform(job_of({step("kep", "1")}), ""); }),
            "there is no step named 'kep'");
  EXPECT_EQ(error_of([] { transform(job_of({step("keep")}), ""); }), "--keep: takes LIST");
}

TEST(IoModes, SayWhenTheSystemForbidsThem) {
  const Scratch scratch;
  Job job;
  job.inputs = {scratch.write("in", "a\n")};
  job.output = scratch.path("out");
  for (const auto& [io, call] : {std::pair(Io::mmap, "map"), {Io::uring, "start io_uring"}}) {
    const Failing failing(call);
    job.io = io;
    EXPECT_TRUE(error_of([&] { run(job); }).ends_with("; use --io read")) << call;
  }
}

// The file is cut after the mapping was last known to be whole, just before it is copied.
TEST(IoModes, AMappedFileThatIsCutGivesAnErrorAndNoSignal) {
  static std::string cut;
  static off_t new_size;
  const Scratch scratch;
  Job job;
  job.output = scratch.path("out");
  job.io = Io::mmap;
  for (const off_t size : {0, 5000, 19'990}) {
    job.inputs = {cut = scratch.write("in", std::string(20'000, '\n'))};
    new_size = size;
    os::fault_hook = [](std::string_view call) {
      return call == "read the mapping" ? truncate(cut.c_str(), new_size) : 0;
    };
    EXPECT_EQ(error_of([&] { run(job); }), cut + ": the file shrank while it was read");
    os::fault_hook = nullptr;
  }
}

}  // namespace
}  // namespace linemill::testing
