#include <linemill/records.hpp>
#include <map>

#include "scratch.hpp"

namespace linemill {
namespace {

using namespace std::string_literals;
using testing::error_of;

enum class Colour : std::uint8_t { red, green };

struct Point {
  std::int16_t x = 0;
  std::string label;
  bool operator==(const Point&) const = default;
};
LINEMILL_RECORD(Point, x, label);

struct Everything {
  bool flag = false;
  Colour colour{};
  double number = 0;
  std::vector<std::int64_t> numbers;
  std::vector<bool> bits;
  std::array<Point, 2> pair;
  float grid[2][2]{};
  std::optional<Point> maybe;
  std::map<std::string, std::vector<Point>> named;
  bool operator==(const Everything&) const = default;
};
LINEMILL_RECORD(Everything, flag, colour, number, numbers, bits, pair, grid, maybe, named);

TEST(Encoding, RoundTripsAndRefusesEveryPrefix) {
  const Everything value{true,
                         Colour::green,
                         1.5,
                         {1, -2},
                         {true, false},
                         {{{1, "a"}, {2, "b"}}},
                         {{1, 2}, {3, 4}},
                         Point{3, std::string(200, 'c')},
                         {{"k", {{4, "d"}}}}};
  const std::string bytes = encode(value);
  EXPECT_TRUE(decode<Everything>(bytes) == value);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_NE(error_of([&] { decode<Everything>(bytes.substr(0, size)); }), "");
  }
  EXPECT_EQ(encode(Point{-2, "hi"}), "\xfe\xff\x02hi"s);
  EXPECT_EQ(decode<std::string_view>("\x02hi"), "hi");
}

}  // namespace
}  // namespace linemill
