#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linemill/linemill.hpp>
#include <random>
#include <thread>

#include "os/call.hpp"
#include "record_samples.hpp"

namespace linemill::testing {
namespace {

TEST(Encoding, RoundTripsAndRefusesEveryPrefix) {
  const std::string bytes = encode(full());
  Everything value = decode<Everything>(bytes);
  EXPECT_TRUE(value == full());
  decode(encode(Everything{}), value);
  EXPECT_TRUE(value == Everything{});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FAILS(decode<Everything>(bytes.substr(0, size)), "malformed");
  }
  EXPECT_EQ(encode(Point{-2, "hi"}), "\xfe\xff\xff\xff\x02hi"s);
  std::array<char, 6> room{};
  EXPECT_EQ(encode_into(Point{1, "a"}, room), 6U);
  EXPECT_FAILS(encode_into(Point{1, "ab"}, room), "needs 7 bytes");
}

TEST(Encoding, RefusesWhatNoEncoderWrites) {
  const std::string huge = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
  EXPECT_FAILS(decode<std::vector<std::int64_t>>(huge), "larger than the data");
  EXPECT_FAILS(decode<std::string>("\xff" + huge), "more than 64 bits");
  EXPECT_FAILS(decode<std::string>("\x80\x00"s), "shortest form");
  EXPECT_FAILS(decode<bool>("\x02"), "neither 0 nor 1");
  EXPECT_FAILS(decode<bool>("\x01\x01"), "left over");
  EXPECT_FAILS((decode<std::map<char, char>>("\x02kakb")), "same key twice");
  std::vector<Everything> large;
  EXPECT_FAILS(decode(encode(std::string(100'000, '\x02')), large), "malformed");
  EXPECT_EQ(large.capacity(), 1U);
}

TEST(Encoding, MutatedBytesAreRefusedOrMeanWhatTheySay) {
  const records::Type type = records::Codec<Everything>::type();
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = encode(full());
    for (int i = 0; i < 2; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    const char* end = bytes.data() + bytes.size();
    const char* skipped = nullptr;
    error_of([&] { skipped = skip(type, bytes.data(), end); });
    Everything value;
    if (!error_of([&] { decode(bytes, value); }).empty()) continue;
    ++accepted;
    EXPECT_TRUE(skipped == end);
    EXPECT_EQ(encoded_size(value), bytes.size());
  }
  EXPECT_GT(accepted, 1000);
}

TEST(RecordSchema, RefusesEmptyDeepAndAmbiguousTypes) {
  using records::parse_schema;
  EXPECT_EQ(type_name(parse_schema("\x10\x0c\x0e\x03\x0b")), "map<string, array<float64, 3>>");
  EXPECT_FAILS(parse_schema("\x0d\x11\x00"s), "without fields");
  EXPECT_FAILS(parse_schema("\x0d\x0e\x00\x01"s), "empty array");
  EXPECT_FAILS(parse_schema("\x11\x02\x01x\x01\x01x\x01"), "two fields named 'x'");
  EXPECT_FAILS(parse_schema("\x11\xff\xff\xff\xff\x7f"), "cut short");
  EXPECT_FAILS(parse_schema("\x12"), "unknown type 18");
  EXPECT_EQ(parse_schema(std::string(31, '\x0d') + '\x01').kind, records::Kind::list);
  EXPECT_FAILS(parse_schema(std::string(32, '\x0d') + '\x01'), "more than 32 deep");
}

// The golden file was written by the first release. It must never be regenerated.
TEST(Records, GoldenFileReadsAndIsWhatAWriterWrites) {
  const std::string path = LINEMILL_TESTS_DIR "/data/golden-v1.lmr";
  RecordReader<Everything> in(path);
  Everything value;
  for (const Everything& expected : {full(), Everything{}, full()}) {
    ASSERT_TRUE(in.read(value));
    EXPECT_TRUE(value == expected);
  }
  EXPECT_FALSE(in.read(value));

  // Appending to its header keeps its random id.
  const Scratch scratch;
  std::filesystem::copy(path, scratch.path("golden"));
  const std::string golden = scratch.read("golden");
  const std::string header = golden.substr(0, blocks_of(golden)[0].offset);
  RecordWriter<Everything> out(scratch.write("again", header), {.append = true});
  out.write(full());
  out.write({});
  out.flush();
  out.write(full());
  out.close();
  EXPECT_TRUE(scratch.read("again") == golden);
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
}

TEST(Records, FieldsMatchByNameAtEveryDepthAndViewsPointIntoTheBlock) {
  RecordReader<EverythingView> in(LINEMILL_TESTS_DIR "/data/golden-v1.lmr");
  EverythingView view;
  view.added = "stale";
  view.pair[0].z = 0;
  ASSERT_TRUE(in.read(view));
  EXPECT_EQ(view.added, "default");
  EXPECT_EQ(view.pair[0].z, 7);
  EXPECT_EQ(view.maybe->label, full().maybe->label);
  EXPECT_EQ(std::vector(view.numbers.begin(), view.numbers.end()), full().numbers);
  std::string named;
  for (const auto& [key, points] : view.named) {
    named += key;
    for (const PointView point : points)
      named += std::string(point.label) + std::to_string(point.z);
  }
  EXPECT_EQ(named, "kd7e7l");

  const std::string bytes = encode(view);
  const auto again = decode<EverythingView>(bytes);
  EXPECT_EQ(encode(again), bytes);
  EXPECT_TRUE(again.added.data() == bytes.data() + bytes.find("default"));
}

struct Narrow {
  std::int16_t x;
};
LINEMILL_RECORD(Narrow, x);
struct Changed {
  std::optional<Narrow> maybe;
};
LINEMILL_RECORD(Changed, maybe);

TEST(Records, AJobsOutputKeepsItsTypesForAReader) {
  const Scratch scratch;
  Job job;
  job.inputs = {scratch.path("in")};
  job.output = scratch.path("out");
  RecordWriter<Point> out(job.inputs[0]);
  for (const int x : {-3, 7, 12}) out.write({x, "p"});
  out.close();
  job.steps = {step("where", "x<10"), step("in", "label"), step("tr", "p", "q"),
               step("fields", "label,x")};
  run(job);
  RecordReader<Point> in(job.output);
  std::vector<Point> points;
  for (Point point; in.read(point);) points.push_back(point);
  EXPECT_EQ(points, (std::vector<Point>{{-3, "q"}, {7, "q"}}));
}

TEST(Records, SaveAndLoadTakeOneObjectOfTheRightType) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  save(path, full());
  EXPECT_TRUE(load<Everything>(path) == full());
  EXPECT_FAILS(load<Changed>(path), "field 'maybe.x' is int32 in the file, and int16 in the");
  EXPECT_FAILS(load<Point>(path), "none of the program's fields");
  EXPECT_FAILS(load<bool>(path), "each value is record");
  const Point large{1, std::string(1 << 20, 'x')};
  save(path, large);
  EXPECT_TRUE(load<Point>(path) == large);
  write_points(path, 0, 2);
  EXPECT_FAILS(load<Point>(path), "more than one record");
  write_points(path, 0, 0);
  EXPECT_FAILS(load<Point>(path), "no record");
  EXPECT_EQ(scratch.names(), std::vector{"f"s});
  EXPECT_FAILS(load<Point>(scratch.write("text", "a,b\n")), "not a record file");
  EXPECT_FAILS(read_points(scratch.path("text"), true), "not a record file");
  const std::string newer = sealed(records::FileHeader{2, 0, {}});
  EXPECT_FAILS(read_points(scratch.write("newer", newer), true), "version 2");
}

TEST(Records, RecordsOfAnySizePassThroughPipesAndRanges) {
  const Scratch scratch;
  std::mt19937 random(2);
  std::vector<Point> points;
  for (const int i : sequence(0, 300)) {
    points.push_back({i, std::string(random() % (i % 50 == 0 ? 700'000 : 3000), 'a' + i % 26)});
  }
  const auto write_all = [&](const std::string& path) {
    RecordWriter<Point> out(path);
    for (const Point& point : points) out.write(point);
    out.close();
  };
  write_all(scratch.path("f"));
  EXPECT_EQ(read_points(scratch.path("f"), false, 13).xs, sequence(0, 300));

  const std::string fifo = scratch.path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const std::jthread feeder(write_all, fifo);
  RecordReader<Point> in(fifo);
  std::vector<Point> got;
  for (Point point; in.read(point);) got.push_back(point);
  EXPECT_TRUE(got == points);
}

TEST(Records, AnUnclosedWriterCompletesNothingAndDestroysNothing) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  RecordWriter<Point>(path).write({0, "p"});
  EXPECT_FAILS(read_points(path), "did not close");
  write_points(path, 1, 3, {.append = true, .sync = true});
  const std::string older = scratch.read("f");
  {
    RecordWriter<Point> replacement(path);
    replacement.write({9, "p"});
    replacement.flush();
    EXPECT_FAILS(write_points(path, 0, 1, {.append = true}), "another writer");
  }
  EXPECT_TRUE(scratch.read("f") == older);
  EXPECT_EQ(scratch.names(), std::vector{"f"s});

  EXPECT_FAILS(RecordWriter<Narrow>(path, {.append = true}), "field 'x' is int32");
  EXPECT_FAILS(RecordWriter<PointView>(path, {.append = true}), "other fields");
  EXPECT_FAILS(write_points(scratch.write("text", "a\n"), 0, 1, {.append = true}), "not a record");
  EXPECT_EQ(scratch.read("text"), "a\n");

  RecordWriter<Point>(path, {.append = true}).write({3, "p"});
  EXPECT_FAILS(read_points(path), "did not close");
  EXPECT_EQ(read_points(path, true).xs, sequence(0, 4));
}

TEST(Records, FlushedRecordsSurviveAKill) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  const pid_t child = fork();
  if (child == 0) {
    RecordWriter<Point> out(path);
    out.write({0, "p"});
    out.flush();
    out.write({1, "never flushed"});
    raise(SIGKILL);
  }
  ASSERT_EQ(waitpid(child, nullptr, 0), child);
  RecordWriter<Point> out(path, {.append = true});
  EXPECT_EQ(out.losses().at(0).first_record, 1U);
  out.write({1, "p"});
  out.close();
  EXPECT_FAILS(out.write({}), "closed");
  EXPECT_EQ(read_points(path).xs, sequence(0, 2));
}

TEST(Records, AfterAFailedWriteNothingVouchesForTheFile) {
  const Scratch scratch;
  RecordWriter<Point> out(scratch.path("f"));
  out.write({0, "p"});
  os::fault_hook = [](std::string_view call) { return call == "write" ? ENOSPC : 0; };
  EXPECT_FAILS(out.flush(), "No space left");
  EXPECT_FAILS(save(scratch.path("g"), Point{}), "No space left");
  os::fault_hook = nullptr;
  EXPECT_FAILS(out.write({1, "p"}), "an earlier write failed");
  EXPECT_FAILS(out.close(), "an earlier write failed");
  EXPECT_FAILS(read_points(scratch.path("f")), "cut short");
  EXPECT_EQ(scratch.names(), std::vector{"f"s});
}

}  // namespace
}  // namespace linemill::testing
