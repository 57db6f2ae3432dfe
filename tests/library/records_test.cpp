#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linemill/linemill.hpp>
#include <linemill/records.hpp>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "io/records/framing.hpp"
#include "io/records/schema.hpp"
#include "os/call.hpp"
#include "scratch.hpp"

namespace linemill {
namespace {

using namespace std::string_literals;
using records::kBlockHeaderSize;
using testing::error_of;
using testing::Scratch;

#define EXPECT_FAILS(statement, text) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, error_of([&] { statement; }))

enum class Colour : std::uint8_t { red, green };

struct Point {
  std::int32_t x = 0;
  std::string label;
  bool operator==(const Point&) const = default;
};
LINEMILL_RECORD(Point, x, label);

struct Everything {
  bool flag = false;
  Colour colour{};
  std::int8_t i8 = 0;
  std::int16_t i16 = 0;
  std::uint16_t u16 = 0;
  std::uint32_t u32 = 0;
  std::uint64_t u64 = 0;
  double number = 0;
  std::vector<std::int64_t> numbers;
  std::vector<bool> bits;
  std::array<Point, 2> pair;
  float grid[2][2]{};
  std::optional<Point> maybe;
  std::map<std::string, std::vector<Point>> named;
  bool operator==(const Everything&) const = default;
};
LINEMILL_RECORD(Everything, flag, colour, i8, i16, u16, u32, u64, number, numbers, bits, pair, grid,
                maybe, named);

// A later version of the two, as views: fields are gone, new and reordered.
struct PointView {
  std::string_view label;
  std::int64_t z = 7;
};
LINEMILL_RECORD(PointView, label, z);

struct EverythingView {
  MapView<std::string_view, ListView<PointView>> named;
  std::string_view added = "default";
  std::optional<PointView> maybe;
  std::array<PointView, 2> pair;
  ListView<std::int64_t> numbers;
};
LINEMILL_RECORD(EverythingView, named, added, maybe, pair, numbers);

Everything full() {
  return {true,
          Colour::green,
          -8,
          -16,
          16,
          32,
          UINT64_MAX,
          1.5,
          {1, -2},
          {true, false},
          {{{1, "a"}, {2, "\0\xff"s}}},
          {{1, 2}, {3, 4}},
          Point{3, std::string(200, 'c')},
          {{"k", {{4, "d"}, {5, "e"}}}, {"l", {}}}};
}

// Record i of these files has x == i.
void write_points(const std::string& path, int from, int to, RecordWriterOptions options = {}) {
  options.block_bytes = 20;  // three records
  RecordWriter<Point> out(path, options);
  for (int i = from; i < to; ++i) out.write({i, "p"});
  out.close();
}

std::vector<int> sequence(int from, int to) {
  std::vector<int> numbers(to - from);
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

struct Found {
  std::vector<int> xs;
  std::vector<RecordLoss> losses;
};

// In `parts` ranges that tile the file.
Found read_points(const std::string& path, bool recover = false, std::uint64_t parts = 1) {
  Found found;
  const std::uint64_t size = parts == 1 ? UINT64_MAX : std::filesystem::file_size(path);
  for (std::uint64_t i = 0; i < parts; ++i) {
    RecordReader<Point> in(path, {recover, size * i / parts, size * (i + 1) / parts});
    for (Point point; in.read(point);) found.xs.push_back(point.x);
    found.losses.insert(found.losses.end(), in.losses().begin(), in.losses().end());
  }
  return found;
}

// Every one of the `total` records is either found, in order, or within exactly one loss.
void expect_accounted_for(const Found& found, int total) {
  std::vector<int> expected = sequence(0, total);
  for (const RecordLoss& loss : found.losses) {
    const std::uint64_t end = loss.first_record + loss.records.value_or(total);
    const auto erased =
        std::erase_if(expected, [&](std::uint64_t x) { return x >= loss.first_record && x < end; });
    if (loss.records) {
      EXPECT_EQ(erased, *loss.records) << loss.message;
    }
  }
  EXPECT_EQ(found.xs, expected);
}

std::vector<records::BlockHeader> blocks_of(std::string_view file) {
  std::vector<records::BlockHeader> blocks;
  std::uint64_t at = first_block(*records::parse_file_header(file)).offset;
  for (; at < file.size(); at += blocks.back().size()) {
    blocks.push_back(*records::parse_block_header(file.substr(at)));
  }
  return blocks;
}

template <class Header>
std::string sealed(const Header& header) {
  const auto bytes = seal(header);
  return {bytes.data(), bytes.size()};
}

// A file of one block whose checksums are right, whatever it holds.
std::string forge(const std::string& schema, const std::string& payload, std::uint64_t count) {
  const auto file = records::new_file_header(schema);
  auto block = first_block(file);
  block.records = count;
  block.payload_size = payload.size();
  block.payload_checksum = crc32c(payload);
  return sealed(file) + schema + sealed(block) + payload + sealed(block_after(block));
}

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

TEST(Records, EveryCutIsAnErrorAndCanBeRecoveredAndAppendedTo) {
  const Scratch scratch;
  write_points(scratch.path("whole"), 0, 8);
  const std::string whole = scratch.read("whole");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    SCOPED_TRACE(size);
    int intact = 0;
    for (const auto& block : blocks_of(whole)) {
      if (block.offset + block.size() <= size) intact += static_cast<int>(block.records);
    }
    const std::string path = scratch.write(std::to_string(size), whole.substr(0, size));
    for (const int parts : {1, 5}) {
      EXPECT_FAILS(read_points(path, false, parts), "cut short");
      const Found found = read_points(path, true, parts);
      EXPECT_EQ(found.xs, sequence(0, intact));
      if (size == 0 && parts > 1) continue;  // every range is empty
      ASSERT_EQ(found.losses.size(), 1U);
      EXPECT_EQ(found.losses[0].offset + found.losses[0].bytes, size);
    }
    write_points(path, intact, 10, {.append = true});
    EXPECT_EQ(read_points(path).xs, sequence(0, 10));
  }
}

TEST(Records, EveryDamagedByteIsAnErrorAndCostsAtMostItsBlock) {
  const Scratch scratch;
  write_points(scratch.path("whole"), 0, 9);
  const std::string whole = scratch.read("whole");
  for (std::size_t at = 0; at < whole.size(); ++at) {
    SCOPED_TRACE(at);
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << at % 8));
    const std::string path = scratch.write(std::to_string(at), bytes);
    for (const int parts : {1, 2, 11}) {
      EXPECT_FAILS(read_points(path, false, parts), "damaged");
      const Found found = read_points(path, true, parts);
      EXPECT_GE(found.xs.size(), 6U);
      expect_accounted_for(found, 9);
      ASSERT_EQ(found.losses.size(), 1U);
      EXPECT_LT(at - found.losses[0].offset, found.losses[0].bytes);
    }
  }
}

TEST(Records, BlocksThatMovedAreRecoveredAndNeverTruncatedAway) {
  const Scratch scratch;
  write_points(scratch.path("whole"), 0, 15);
  const std::string whole = scratch.read("whole");
  const auto blocks = blocks_of(whole);
  for (std::size_t at = blocks[1].offset; at < blocks[2].offset; ++at) {
    SCOPED_TRACE(at);
    for (const std::string& bytes :
         {std::string(whole).erase(at, 5), std::string(whole).insert(at, "junk"),
          std::string(whole).erase(at, blocks[1].size())}) {
      const std::string path = scratch.write("moved", bytes);
      EXPECT_FAILS(read_points(path), "damaged");
      const Found found = read_points(path, true);
      EXPECT_GE(found.xs.size(), 9U);
      expect_accounted_for(found, 15);
      EXPECT_FAILS(write_points(path, 0, 1, {.append = true}), "cannot append");
      std::filesystem::resize_file(path, bytes.size() - 1);
      EXPECT_FAILS(write_points(path, 0, 1, {.append = true}), "cannot append");
      std::filesystem::remove(path);
    }
  }
  const std::string twice = scratch.write("twice", whole + whole);
  EXPECT_FAILS(read_points(twice), "bytes follow the end mark");
  EXPECT_FAILS(write_points(twice, 0, 1, {.append = true}), "cannot append");
  EXPECT_EQ(read_points(twice, true).losses.at(0).bytes, whole.size());
}

TEST(Records, AFileThatHoldsItsEarlierSelfSplitsAndRecovers) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  write_points(path, 0, 4);
  for (int i = 4; i < 6; ++i) {
    const Point copy{i, scratch.read("f")};
    RecordWriter<Point> out(path, {.append = true});
    out.write(copy);
    out.close();
  }
  const std::string whole = scratch.read("f");
  for (const std::size_t parts : {std::size_t{2}, std::size_t{7}, whole.size()}) {
    EXPECT_EQ(read_points(path, false, parts).xs, sequence(0, 6));
  }
  const auto blocks = blocks_of(whole);
  std::string damaged = whole;
  damaged[blocks[2].offset] = 'x';
  EXPECT_EQ(read_points(scratch.write("damaged", damaged), true).xs, (std::vector{0, 1, 2, 3, 5}));

  // This ends with the end mark of the copy.
  std::string cut = whole.substr(0, blocks[3].offset);
  EXPECT_FAILS(read_points(scratch.write("cut", cut)), "cut short");
  write_points(scratch.path("cut"), 5, 7, {.append = true});
  EXPECT_EQ(read_points(scratch.path("cut")).xs, sequence(0, 7));
}

TEST(Records, AFieldMadeToPassForABlockIsNeverReadAsOneUnnoticed) {
  const Scratch scratch;
  const std::string path = scratch.path("f");
  write_points(path, 0, 0);
  auto fake = blocks_of(scratch.read("f"))[0];
  const std::uint64_t real_offset = fake.offset;
  fake.offset += kBlockHeaderSize + encoded_size(Point{});
  RecordWriter<Point> out(path, {.append = true});
  out.write({0, sealed(fake)});
  out.close();
  EXPECT_EQ(read_points(path).xs, sequence(0, 1));
  Point point;
  EXPECT_FAILS(RecordReader<Point>(path, {.end = real_offset + 1}).read(point), "imitates a block");
}

TEST(Records, RightChecksumsDoNotMakeLengthsTrusted) {
  const Scratch scratch;
  const std::string schema = records::serialise_schema(records::Codec<Point>::type());
  const std::string one = encode(Point{0, "p"});
  const std::string path = scratch.write("f", forge(schema, one + "1234\xff\xff\xff\xff\x7f", 2));
  RecordReader<Point> in(path);
  Point point;
  EXPECT_TRUE(in.read(point));
  for (int i = 0; i < 2; ++i) EXPECT_FAILS(in.read(point), "larger than the data");
  expect_accounted_for(read_points(path, true), 2);
  EXPECT_FAILS(read_points(scratch.write("g", forge(schema, one + one, 1))), "after its last");

  const std::string vast = "\x11\x02\x01x\x04\x01y\x0e\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x05";
  EXPECT_FAILS(read_points(scratch.write("h", forge(vast, one, 1))), "cut short");

  const auto file = records::new_file_header(schema);
  auto block = first_block(file);
  block.records = 1;
  block.payload_size = std::uint64_t{1} << 60;
  const std::string bytes = sealed(file) + schema + sealed(block) + one;
  EXPECT_FAILS(read_points(scratch.write("i", bytes)), "cut short");
  const std::string fifo = scratch.path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const std::jthread feeder([&] { scratch.write("fifo", bytes); });
  EXPECT_FAILS(read_points(fifo), "cut short");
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
}  // namespace linemill
