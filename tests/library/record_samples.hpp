#pragma once

#include <linemill/records.hpp>
#include <map>
#include <numeric>

#include "io/records/framing.hpp"
#include "io/records/schema.hpp"
#include "scratch.hpp"

namespace linemill::testing {

using namespace std::string_literals;
using records::kBlockHeaderSize;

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

inline Everything full() {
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
inline void write_points(const std::string& path, int from, int to,
                         RecordWriterOptions options = {}) {
  options.block_bytes = 20;  // three records
  RecordWriter<Point> out(path, options);
  for (int i = from; i < to; ++i) out.write({i, "p"});
  out.close();
}

inline std::vector<int> sequence(int from, int to) {
  std::vector<int> numbers(to - from);
  std::iota(numbers.begin(), numbers.end(), from);
  return numbers;
}

struct Found {
  std::vector<int> xs;
  std::vector<RecordLoss> losses;
};

// In `parts` ranges that tile the file.
inline Found read_points(const std::string& path, bool recover = false, std::uint64_t parts = 1) {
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
inline void expect_accounted_for(const Found& found, int total) {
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

inline std::vector<records::BlockHeader> blocks_of(std::string_view file) {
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
inline std::string forge(const std::string& schema, const std::string& payload,
                         std::uint64_t count) {
  const auto file = records::new_file_header(schema);
  auto block = first_block(file);
  block.records = count;
  block.payload_size = payload.size();
  block.payload_checksum = crc32c(payload);
  return sealed(file) + schema + sealed(block) + payload + sealed(block_after(block));
}

}  // namespace linemill::testing
