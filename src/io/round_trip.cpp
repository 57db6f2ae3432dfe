#include "io/round_trip.hpp"

#include <array>

namespace linemill {
namespace {

using Direction = Converter::Direction;

// Takes the whole characters off `from`, and appends them to `to`.
bool convert_all(Converter& converter, std::string& from, std::string& to, bool at_end) {
  std::array<char, 4096> room{};
  std::string_view rest = from;
  for (bool moved = true; moved;) {
    const std::size_t before = rest.size();
    std::span<char> out = room;
    if (!converter.convert(rest, out)) return false;
    moved = rest.size() < before;
    if (!moved && at_end) converter.finish(out);
    to.append(room.data(), room.size() - out.size());
  }
  from.erase(0, from.size() - rest.size());
  return true;
}

}  // namespace

RoundTrip::RoundTrip(const std::string& encoding, Direction first)
    : there_(encoding, first),
      back_(encoding, first == Direction::to_utf8 ? Direction::from_utf8 : Direction::to_utf8) {}

bool RoundTrip::survives(std::string_view bytes, bool at_end) {
  constexpr std::size_t kPiece = 64 * 1024;
  do {
    const std::string_view piece = bytes.substr(0, kPiece);
    bytes.remove_prefix(piece.size());
    const bool ends = at_end && bytes.empty();
    unconverted_ += piece;
    awaited_ += piece;
    std::string returned;
    if (!convert_all(there_, unconverted_, converted_, ends) ||
        !convert_all(back_, converted_, returned, ends) || !awaited_.starts_with(returned)) {
      return false;
    }
    awaited_.erase(0, returned.size());
  } while (!bytes.empty());
  return !at_end || awaited_.empty();
}

}  // namespace linemill
