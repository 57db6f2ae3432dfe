// Record files that are cut, damaged or forged.

#include <thread>

#include "record_samples.hpp"

namespace linemill::testing {
namespace {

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

}  // namespace
}  // namespace linemill::testing
