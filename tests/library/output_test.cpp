#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <linemill/linemill.hpp>
#include <linemill/log.hpp>
#include <linemill/output.hpp>
#include <random>
#include <thread>

#include "os/call.hpp"
#include "os/file.hpp"
#include "scratch.hpp"

namespace linemill::testing {
namespace {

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

std::string read_some(const os::File& file) {
  pollfd entry{file.descriptor(), POLLIN, 0};
  if (poll(&entry, 1, 60'000) != 1) return "nothing came";
  std::string bytes(1 << 16, '\0');
  bytes.resize(file.read(bytes));
  return bytes;
}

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
