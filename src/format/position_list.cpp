#include "format/position_list.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {
namespace {

using Position = PositionList::Position;
using Kind = Position::Kind;

std::optional<Position> parse_position(std::string_view text) {
  const auto of = text.find("of");
  Position position;
  if (of != std::string_view::npos) {
    const auto parts = parse_count(text.substr(of + 2));
    if (!parts) return std::nullopt;
    position = {Kind::part, 0, *parts};
    text = text.substr(0, of);
  } else if (text.starts_with('r')) {
    position.kind = Kind::from_end;
    text.remove_prefix(1);
  }
  const auto number = parse_count(text);
  if (!number) return std::nullopt;
  position.number = *number;
  if (position.number == 0) fail_usage("positions count from 1");
  if (position.kind == Kind::part && position.number > position.parts) {
    fail_usage("there is no part {} of {}", position.number, position.parts);
  }
  return position;
}

bool runs_backwards(const Position& first, const Position& last) {
  if (first.kind != last.kind || first.parts != last.parts) return false;
  return first.kind == Kind::from_end ? first.number < last.number : first.number > last.number;
}

// How many units lie before the position or, with `after`, up to and including it.
std::uint64_t boundary(const Position& position, bool after, std::uint64_t length) {
  const std::uint64_t from_start = position.number - (after ? 0 : 1);
  switch (position.kind) {
    case Kind::from_start:
      return std::min(from_start, length);
    case Kind::from_end:
      return length - std::min(position.number - (after ? 1 : 0), length);
    case Kind::part:
      break;
  }
  return from_start == position.parts ? length : length / position.parts * from_start;
}

}  // namespace

simd::Piece PositionList::Range::resolve(std::uint64_t length) const {
  const std::uint64_t start = boundary(first, false, length);
  const std::uint64_t stop = std::max(start, boundary(last, true, length));
  return {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(stop - start)};
}

std::optional<PositionList::Range> PositionList::parse_range(std::string_view text) {
  if (text.empty() || text == "-") return std::nullopt;
  const auto dash = text.find('-');
  const std::string_view from = text.substr(0, dash);
  const std::string_view to = dash == std::string_view::npos ? text : text.substr(dash + 1);
  const auto first = from.empty() ? Position{Kind::from_start} : parse_position(from);
  const auto last = to.empty() ? Position{Kind::from_end} : parse_position(to);
  if (!first || !last) return std::nullopt;
  if (runs_backwards(*first, *last)) fail_usage("{} runs backwards; write {}-{}", text, to, from);
  return Range{*first, *last};
}

PositionList::PositionList(std::string_view text) {
  for (std::size_t at = 0; at <= text.size();) {
    const std::string_view item = text.substr(at, text.find(',', at) - at);
    const auto range = parse_range(item);
    if (!range) fail_usage("'{}' is not a position like 3, 1-80, 5-, -20, r4-r1 or 2of3", item);
    ranges_.push_back(*range);
    at += item.size() + 1;
  }
}

void PositionList::resolve(std::uint64_t length, bool invert,
                           std::vector<simd::Piece>& pieces) const {
  pieces.clear();
  for (const Range& range : ranges_) {
    if (const simd::Piece piece = range.resolve(length); piece.size > 0) pieces.push_back(piece);
  }
  std::sort(pieces.begin(), pieces.end(), [](auto a, auto b) { return a.offset < b.offset; });

  // Merged or inverted in place: each piece that is read yields at most one.
  std::size_t count = 0;
  std::uint32_t covered = 0;
  for (const simd::Piece piece : pieces) {
    const std::uint32_t stop = std::max(covered, piece.offset + piece.size);
    if (invert) {
      if (piece.offset > covered) pieces[count++] = {covered, piece.offset - covered};
    } else if (count > 0 && piece.offset <= covered) {
      pieces[count - 1].size = stop - pieces[count - 1].offset;
    } else {
      pieces[count++] = piece;
    }
    covered = stop;
  }
  pieces.resize(count);
  if (invert && covered < length) {
    pieces.push_back({covered, static_cast<std::uint32_t>(length - covered)});
  }
}

}  // namespace linemill
