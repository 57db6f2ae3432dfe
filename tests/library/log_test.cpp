#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <climits>
#include <linemill/linemill.hpp>
#include <linemill/log.hpp>
#include <linemill/output.hpp>
#include <thread>

#include "streams.hpp"

namespace linemill::testing {
namespace {

class Logs : public ::testing::Test {
 protected:
  // Without their times.
  Strings entries(const std::string& name = "log") const {
    Strings found;
    std::istringstream text(scratch.read(name));
    for (std::string line; std::getline(text, line);) {
      found.push_back(line.substr(line.find(' ') + 1));
    }
    return found;
  }

  const Scratch scratch;
  const std::string path = scratch.path("log");
};

TEST_F(Logs, HaveWrittenAllBeforeAnErrorWhenItReturns) {
  scratch.write("log", "time OLD\n");
  Log log(path);
  std::thread([&] { LINEMILL_INFO(log, "block {} took {:.1f}", 1, 0.25F + 1); }).join();
  LINEMILL_WARNING(log, "{{slow}}");
  LINEMILL_ERROR(log, "{} {}", 'x', false);
  EXPECT_EQ(entries(),
            (Strings{"OLD", "INFO block 1 took 1.2", "WARNING {slow}", "ERROR x false"}));
}

TEST_F(Logs, AndOutputsFormatAsFmtDoes) {
  Log log(path);
  Output out(scratch.path("out"));
  Strings expected;
  std::string joined;
  for (const char* format : {"", "{}", "{}{}{}", "a{}b{}c{}d", "{} {{}} {}", "{}}}", "{2}{0}",
                             "{} {:>6} {:e}", "{{{}}}"}) {
    LINEMILL_INFO(log, fmt::runtime(format), LLONG_MIN, "{}", 0.1F);
    expected.push_back("INFO " + fmt::format(fmt::runtime(format), LLONG_MIN, "{}", 0.1F));
    out.print(fmt::runtime(format), LLONG_MIN, "{}", 0.1F);
    joined += expected.back().substr(5);
  }
  log.flush();
  out.close();
  EXPECT_EQ(entries(), expected);
  EXPECT_EQ(scratch.read("out"), joined);
}

TEST_F(Logs, WriteWithoutBeingAsked) {
  const Pipe pipe;
  Log log(pipe.path());
  LINEMILL_INFO(log, "soon");
  EXPECT_TRUE(read_some(pipe.reader).ends_with("Z INFO soon\n"));
}

TEST_F(Logs, StampTheTimeOfTheCallInUtc) {
  const auto now = [] {
    return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  };
  const auto before = now();
  Log log(path);
  LINEMILL_ERROR(log, "now");
  const auto after = now();
  const std::string line = scratch.read("log");
  std::tm parts{};
  const char* const fraction = strptime(line.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  ASSERT_NE(fraction, nullptr);
  EXPECT_STREQ(fraction + 6, "Z ERROR now\n");
  const auto stamp = timegm(&parts) * 1'000'000 + std::atol(fraction);
  EXPECT_LE(before, stamp);
  EXPECT_LE(stamp, after);
}

TEST_F(Logs, EvaluateNothingForALevelThatIsOff) {
  int evaluated = 0;
  {
    Log log(path);
    LINEMILL_DEBUG(log, "{}", ++evaluated);
    log.set_level(LogLevel::debug);
    LINEMILL_DEBUG(log, "{}", ++evaluated);
#undef LINEMILL_DEBUG_LOG
#define LINEMILL_DEBUG_LOG 0
    LINEMILL_DEBUG(log, "{}", ++evaluated);
  }
  EXPECT_EQ(entries(), Strings{"DEBUG 1"});
}

TEST_F(Logs, KeepNoReferenceToAnArgument) {
  Log log(path);
  std::string text = "first";
  std::string format = "made {}";
  std::vector<int> numbers{1, 2};
  const char unended[2] = {'o', 'k'};
  const char* const null = nullptr;
  LINEMILL_INFO(log, "{} {} {} {} {}", text, text.c_str(), std::string_view(text), unended, null);
  LINEMILL_INFO(log, "{} {}", fmt::string_view(text), fmt::arg("name", numbers[0]));
  LINEMILL_INFO(log, fmt::runtime(format), 1);
  LINEMILL_INFO(log, fmt::runtime("{} {}"), 1);
  text[0] = format[0] = '!';
  numbers[0] = 9;
  log.flush();
  EXPECT_EQ(entries(), (Strings{"INFO first first first ok (null)", "INFO first 1", "INFO made 1",
                                "INFO cannot format \"{} {}\": argument not found"}));
}

TEST_F(Logs, LetNoArgumentForgeAnEntry) {
  Log log(path);
  for (const char* text : {"a\nb", "a\rb", "\x1b[2J", "\x7f", "\u0085", "\u2028", "é€"}) {
    LINEMILL_INFO(log, "{}", text);
  }
  LINEMILL_ERROR(log, "{}{:c}", '\n', 10);
  EXPECT_EQ(entries(), (Strings{"INFO a\\nb", "INFO a\\x0db", "INFO \\x1b[2J", "INFO \\x7f",
                                "INFO \\u0085", "INFO \\u2028", "INFO é€", "ERROR \\n\\n"}));
}

TEST_F(Logs, DropNothingFromManyThreadsAndKeepTheirOrder) {
  constexpr int kThreads = 8;
  constexpr int kEach = 6000;
  const auto padding = [](int i) { return std::string(i == 3000 ? 1'500'000 : i % 90, '.'); };
  {
    Log log(path);
    Log other(scratch.path("other"));
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < kEach; ++i) LINEMILL_INFO(log, "{} {}{}", thread, i, padding(i));
        LINEMILL_INFO(other, "done");
      });
    }
  }
  std::vector<int> next(kThreads);
  for (const std::string& entry : entries()) {
    const int thread = entry.at(5) - '0';
    const int i = next.at(thread)++;
    ASSERT_TRUE(entry == fmt::format("INFO {} {}{}", thread, i, padding(i))) << i;
  }
  EXPECT_EQ(next, std::vector(kThreads, kEach));
  EXPECT_EQ(entries("other"), Strings(kThreads, "INFO done"));
}

TEST_F(Logs, ReportAFailedWriteOnFlushAndMarkTheGap) {
  Log log(path);
  {
    const Failing failing("write");
    LINEMILL_ERROR(log, "lost");
  }
  LINEMILL_INFO(log, "back");
  EXPECT_EQ(error_of([&] { log.flush(); }), path + ": cannot write: No space left on device");
  EXPECT_EQ(error_of([&] { log.flush(); }), "");
  EXPECT_EQ(entries(),
            (Strings{"", "ERROR entries before this one could not be written", "INFO back"}));
}

TEST_F(Logs, FollowAJobThatDoesNotReadThem) {
  Log log(path);
  Control control;
  control.log = &log;
  Job job;
  job.inputs = {path};
  job.output = scratch.path("out");
  EXPECT_EQ(error_of([&] { run(job, control); }),
            path + ": the log is also an input; give --log another file");
  EXPECT_EQ(transform({}, "a\n", control), "a\n");
  log.flush();
  ASSERT_EQ(entries().size(), 3U);
  EXPECT_TRUE(entries()[2].starts_with("INFO done: 1 records and 2 bytes in"));
}

os::File listen_at(const std::string& path) {
  os::File file(socket(AF_UNIX, SOCK_DGRAM, 0), path);
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(path.c_str());
  EXPECT_EQ(bind(file.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  return file;
}

TEST_F(Logs, SendDatagramsToASyslogDaemonThatMayRestart) {
  const LogOptions options{.syslog_socket = path};
  EXPECT_EQ(error_of([&] { Log("syslog", options).flush(); }),
            path + ": cannot connect: No such file or directory");
  os::File daemon = listen_at(path);
  Log log("syslog", options);
  LINEMILL_ERROR(log, "a{}b", '\n');
  const std::string first = read_some(daemon);
  EXPECT_EQ(first.substr(0, 4), "<11>");
  EXPECT_EQ(first.substr(19), fmt::format(" library_tests[{}]: a\\nb", getpid()));

  daemon = listen_at(path);
  const std::string start(6999, 'x');
  LINEMILL_INFO(log, "{}é and on", start);
  log.flush();
  EXPECT_TRUE(read_some(daemon).ends_with("]: " + start));
  EXPECT_TRUE(read_some(daemon).ends_with("]: ... é and on"));
}

}  // namespace
}  // namespace linemill::testing
