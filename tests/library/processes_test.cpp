#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <linemill/linemill.hpp>
#include <linemill/server.hpp>
#include <random>
#include <thread>

#include "remote/key_file.hpp"
#include "remote/link.hpp"
#include "remote/protocol.hpp"
#include "scratch.hpp"

namespace linemill {
namespace {

using namespace std::chrono_literals;
using remote::FrameKind;
using testing::error_of;

std::string numbered_lines(int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += std::to_string(i) + '\n';
  return text;
}

Step appending(const std::function<std::string()>& make) {
  return rewrite([make](std::string_view line, LineWriter& out) {
    out.append(line);
    out.append(make());
  });
}

bool holds(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

class Processes : public ::testing::Test {
 protected:
  Job file_job(std::string_view input, std::vector<Step> steps) const {
    Job job;
    job.inputs = {scratch.write("in", input)};
    job.output = scratch.path("out");
    job.steps = std::move(steps);
    job.block_size = 64;
    return job;
  }

  ServerOptions serving(std::map<std::string, Step> steps) const {
    return {"0", scratch.path("key"), std::move(steps)};
  }

  Job job_for(std::initializer_list<const Server*> servers, std::vector<Step> steps) const {
    Job job;
    job.steps = std::move(steps);
    job.block_size = 64;
    job.processes.key_file = scratch.path("key");
    for (const Server* server : servers) job.processes.connect.push_back(server->address());
    return job;
  }

  testing::Scratch scratch;
};

TEST_F(Processes, TheIoProcessRunsTheStepWithStateAndNoOther) {
  const auto pid = [] { return ' ' + std::to_string(getpid()); };
  const auto count = [next = 0, pid]() mutable { return ' ' + std::to_string(++next) + pid(); };
  Job job = file_job(numbered_lines(500), {appending(pid), in_order(appending(count))});
  job.steps.push_back(appending(pid));
  job.processes.processors = 3;
  EXPECT_EQ(run(job).records_out, 500U);

  std::istringstream out(scratch.read("out"));
  int expected = 0;
  int the_io_process = 0;
  for (int line = 0, before = 0, counted = 0, io = 0, after = 0;
       out >> line >> before >> counted >> io >> after;) {
    if (++expected == 1) the_io_process = io;
    ASSERT_TRUE(line == expected && counted == expected && io == the_io_process);
    for (const int processor : {before, after})
      ASSERT_TRUE(processor != io && processor != getpid());
  }
  EXPECT_EQ(expected, 500);
  EXPECT_NE(the_io_process, getpid());
}

TEST_F(Processes, AStepThatCrashesOnceLeavesNoTrace) {
  void* shared = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto& visits = *new (shared) std::atomic<int>(0);
  const std::string input = numbered_lines(500);
  Job job = file_job(input, {filter([&](std::string_view line) {
                       if (line == "250" && ++visits == 1) raise(SIGKILL);
                       return true;
                     })});
  job.processes.processors = 1;
  run(job);
  EXPECT_EQ(scratch.read("out"), input);
  EXPECT_GE(visits, 2);
  munmap(shared, 4096);
}

TEST_F(Processes, AStepThatAlwaysCrashesOrThrowsPublishesNothing) {
  for (const bool crashes : {true, false}) {
    for (const bool supervised : {true, false}) {
      Job job = file_job(numbered_lines(100), {filter([&](std::string_view line) {
                           if (line == "50" && crashes) raise(SIGKILL);
                           if (line == "50") throw std::out_of_range("not fifty");
                           return true;
                         })});
      job.processes.processors = supervised ? 2 : 0;
      job.processes.reader_writer = !supervised;
      const std::string message = error_of([&] { run(job); });
      EXPECT_TRUE(holds(message, crashes ? "was killed by signal 9" : "not fifty")) << message;
      EXPECT_EQ(scratch.names(), std::vector<std::string>{"in"});
    }
  }
}

TEST_F(Processes, AProgramServesItsOwnSteps) {
  const Server server(serving({{"shout", appending([] { return "!"; })}}));
  const Step here = appending([] { return "?"; });
  Job job = job_for({&server}, {step("drop", "1"), served("shout"), here, served("shout")});
  EXPECT_EQ(transform(job, "abc\r\nde"), "bc!?!\r\ne!?!");

  job.steps = {served("whisper")};
  EXPECT_TRUE(holds(error_of([&] { transform(job, "a"); }), "serves no step named 'whisper'"));
  job.processes = {};
  EXPECT_TRUE(holds(error_of([&] { transform(job, "a"); }), "needs a server"));
  EXPECT_TRUE(holds(error_of([&] { Server(serving({{"x", in_order(here)}})); }), "no order"));
}

TEST_F(Processes, ABusyProcessorIsNotSilent) {
  std::atomic<int> calls = 0;
  const Server server(serving({{"ponder", filter([&](std::string_view) {
                                  std::this_thread::sleep_for(1500ms);
                                  return ++calls > 0;
                                })}}));
  Job job = job_for({&server}, {served("ponder")});
  job.processes.silence = 1s;
  EXPECT_EQ(transform(job, "a\n"), "a\n");
  EXPECT_EQ(calls, 1);
}

TEST_F(Processes, ASlowProcessorGetsLessWork) {
  std::atomic<int> slow_lines = 0;
  const Server quick(serving({{"work", filter([](std::string_view) { return true; })}}));
  const Server slow(serving({{"work", filter([&](std::string_view) {
                                std::this_thread::sleep_for(10ms);
                                return ++slow_lines > 0;
                              })}}));
  Job job = job_for({&slow, &quick}, {served("work")});
  job.memory = 1 << 20;
  job.block_size = 4096;
  job.threads = 2;
  std::string input;
  for (int i = 0; i < 2000; ++i) input += std::string(1023, 'x') + '\n';
  EXPECT_EQ(transform(job, input), input);
  EXPECT_GT(slow_lines, 0);
  EXPECT_LT(slow_lines, 500);
}

// What a server says to a client that has the key, but is no linemill of the same release.
TEST_F(Processes, AServerRefusesWhatAJobMayNotAsk) {
  const Server server(serving({}));
  const remote::TlsContext tls(remote::TlsContext::Side::client,
                               remote::read_key(scratch.path("key")));
  const auto port = std::stoi(server.address().substr(server.address().rfind(':') + 1));
  const auto answer = [&](std::string_view release, const Step& wanted) {
    return error_of([&] {
      const auto link = remote::Link::connect(os::resolve("127.0.0.1", port, ""), "server", {});
      link->secure(tls);
      link->send(FrameKind::hello, encode(remote::Hello{std::string(release), "", "job", 1000, 0}));
      link->expect(link->receive(), FrameKind::welcome);
      link->send(FrameKind::plan, encode(remote::Plan{{}, {{wanted}}}));
      link->expect(link->receive(), FrameKind::ready);
    });
  };
  EXPECT_TRUE(holds(answer("0.0.0", step("drop", "1")), "the client is 0.0.0"));
  EXPECT_TRUE(holds(answer(version(), step("grep-file", scratch.path("key"))), "list"));
  EXPECT_TRUE(holds(answer(version(), step("count")), "in order"));
  EXPECT_EQ(answer(version(), step("drop", "1")), "");
}

TEST(BatchWire, DamagedBytesAreRefusedOrGiveRecordsWithinTheText) {
  Budget budget(1 << 20);
  Buffer<char> memory(budget);
  const auto padded = [&](const std::string& bytes) {
    char* const room = memory.reserve(bytes.size());
    return std::string_view(room, bytes.copy(room, bytes.size()));
  };
  Batch batch(budget, Eol::lf);
  batch.assign(padded("a\nb\r\nc\nd"));
  batch.layout = std::make_shared<Layout>();
  batch.keep_if([](std::size_t i) { return i != 2; });
  batch.text();
  batch.set_ending_sizes(1);
  std::string head;
  std::string bulk;
  for (const std::string_view piece : BatchWire::pack(batch, head)) bulk += piece;

  BatchWire::unpack(batch, head, padded(bulk));
  EXPECT_EQ(batch.lines().content(1), "b\r");
  EXPECT_EQ(batch.place_of(2), 3U);

  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string parts[] = {head, bulk};
    std::string& part = parts[random() % 2];
    part[random() % part.size()] = static_cast<char>(random() % 2 == 0 ? random() : random() % 4);
    if (random() % 8 == 0) part.resize(random() % part.size());
    try {
      BatchWire::unpack(batch, parts[0], padded(parts[1]));
    } catch (const BatchWire::Malformed&) {
      ++refused;
      continue;
    }
    batch.settle();
    const Lines lines = batch.lines();
    for (std::size_t i = 0; i < lines.count; ++i) {
      ASSERT_LE(lines.starts[i] + lines.ending_sizes[i], lines.stops[i]);
      ASSERT_LE(lines.stops[i], lines.text_size);
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(BatchWire, EndingsThatAreNotAsciiAreRefused) {
  Budget budget(1 << 20);
  const std::string text = std::string("a\x8a") + std::string(kPadding, '\0');
  const auto cross = [&](const std::function<void(Batch&, Layout&)>& forge) {
    Batch batch(budget, Eol::lf);
    batch.assign({text.data(), 2});
    Layout layout;
    forge(batch, layout);
    batch.layout = std::make_shared<Layout>(layout);
    std::string head;
    std::string bulk;
    for (const std::string_view piece : BatchWire::pack(batch, head)) bulk += piece;
    bulk.reserve(bulk.size() + kPadding);
    Batch arrived(budget, Eol::lf);
    BatchWire::unpack(arrived, head, bulk);
  };
  const auto in_header = [](Batch&, Layout& layout) {
    layout.top = {{Aside::Kind::header, 1, "", "\x8a"}};
  };
  const auto for_all = [](Batch& batch, Layout&) { batch.set_eol('\x8a'); };
  const auto in_bounds = [](Batch& batch, Layout&) {
    batch.text().copy(batch.spare_text(2), 2);
    *batch.spare_stops(1) = 2;
    batch.adopt_spare_records(1);
  };
  EXPECT_NO_THROW(cross([](Batch&, Layout&) {}));
  EXPECT_THROW(cross(in_header), BatchWire::Malformed);
  EXPECT_THROW(cross(for_all), BatchWire::Malformed);
  EXPECT_THROW(cross(in_bounds), BatchWire::Malformed);
}

}  // namespace
}  // namespace linemill
