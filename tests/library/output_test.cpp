#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <linemill/log.hpp>
#include <linemill/output.hpp>
#include <random>

#include "streams.hpp"

namespace linemill::testing {
namespace {

class Outputs : public ::testing::TestWithParam<bool> {
 protected:
  const Scratch scratch;
  const std::string path = scratch.path("out");
  const OutputOptions options{.background = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Background, Outputs, ::testing::Bool());

TEST_P(Outputs, ShowValuesAsFmtDoes) {
  Output out(path, options);
  const std::array<char, 2> unended{'o', 'k'};
  const char* const null = nullptr;
  out.line(0, ' ', LLONG_MIN, ' ', ULLONG_MAX, ' ', std::int8_t{-128}, ' ', std::uint8_t{65});
  out.line(true, " ", 0.1, " ", 0.1F, " ", 1e5, " ", -2.2250738585072014e-308, " ", 1.5L);
  out.line();
  out.write(std::string("a\0b", 3), std::string_view(), std::string_view(unended.data(), 2), null);
  out.print("{:>4}", 7);
  EXPECT_THROW(out.print(fmt::runtime("lost {} {}"), 1), fmt::format_error);
  out.close();
  using std::string_literals::operator""s;
  EXPECT_EQ(scratch.read("out"),
            "0 -9223372036854775808 18446744073709551615 -128 65\n"
            "true 0.1 0.1 100000 -2.2250738585072014e-308 1.5\n\na\0bok(null)   7"s);
}

TEST_P(Outputs, MatchAPlainReferenceAcrossBuffers) {
  std::mt19937_64 random(7);
  std::string expected;
  Output out(path, options);
  for (std::uint64_t power = 1, i = 0; i < 20; ++i, power *= 10) {
    out.line(power - 1, ' ', power);
    expected += std::to_string(power - 1) + ' ' + std::to_string(power) + '\n';
  }
  for (int i = 0; i < 150'000; ++i) {
    const auto number = static_cast<std::int64_t>(random()) >> random() % 64;
    const std::string text(random() % (i % 50'000 == 0 ? 3'000'000 : 4), 'x');
    out.line(number, text, i);
    expected += std::to_string(number) + text + std::to_string(i) + '\n';
    if (random() % 60'000 == 0) out.flush();
  }
  out.close();
  EXPECT_TRUE(scratch.read("out") == expected);
}

TEST_P(Outputs, AppearOnlyWhenClosed) {
  scratch.write("out", "old\n");
  Output out(path, options);
  out.line("new");
  out.flush();
  EXPECT_EQ(scratch.read("out"), "old\n");
  out.close();
  out.close();
  EXPECT_EQ(scratch.read("out"), "new\n");
  EXPECT_EQ(error_of([&] { out.line(1); }), path + ": the output is closed");
}

TEST_P(Outputs, AreClosedByTheDestructorWhichReportsFailure) {
  Output(path, options).line("kept");
  EXPECT_EQ(scratch.read("out"), "kept\n");
  EXPECT_EQ(error_of([&] { Output("/dev/full", options).line(1); }),
            "/dev/full: cannot write: No space left on device");
}

TEST_P(Outputs, PublishNoFileWhenUnwoundOrDiscarded) {
  const Pipe pipe;
  const auto interrupted = [&] {
    Output file(path, options);
    Output stream(pipe.path(), options);
    file.line(std::string(3'000'000, 'x'));
    stream.line("so far");
    throw Error("interrupted");
  };
  EXPECT_EQ(error_of(interrupted), "interrupted");
  EXPECT_EQ(read_some(pipe.reader), "so far\n");
  Output out(path, options);
  out.line(1);
  out.discard();
  EXPECT_NE(error_of([&] { out.close(); }), "");
  EXPECT_EQ(scratch.names(), Strings{});
}

TEST_P(Outputs, StayFailedAndKeepTheOldFile) {
  scratch.write("out", "old\n");
  for (const char* call : {"write", "sync", "close", "rename"}) {
    Output out(path, options);
    out.line("new");
    const std::string error = error_of([&] {
      const Failing failing(call);
      out.close();
    });
    EXPECT_EQ(error, path + ": cannot " + call + ": No space left on device");
    EXPECT_EQ(error_of([&] { out.line("more"); }), error);
    EXPECT_EQ(error_of([&] { out.close(); }), error);
    EXPECT_EQ(scratch.read("out"), "old\n");
    EXPECT_EQ(scratch.names(), Strings{"out"});
  }
}

TEST_P(Outputs, ReportAClosedPipeWithoutASignal) {
  std::signal(SIGPIPE, SIG_DFL);
  Pipe pipe;
  Output out(pipe.path(), options);
  Log log(pipe.path());
  pipe.reader.close();
  try {
    for (;;) out.line("y");
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::closed_pipe);
  }
  LINEMILL_ERROR(log, "unheard");
  EXPECT_EQ(error_of([&] { log.flush(); }), pipe.path() + ": cannot write: Broken pipe");
}

TEST_P(Outputs, ReachATerminalAtOnce) {
  const os::File master(posix_openpt(O_RDWR | O_NOCTTY), "master");
  ASSERT_EQ(unlockpt(master.descriptor()), 0);
  Output out(ptsname(master.descriptor()), options);
  out.print("{}? ", "name");
  EXPECT_EQ(read_some(master), "name? ");
}

}  // namespace
}  // namespace linemill::testing
