#include "engine/sinks/key_run.hpp"

#include <array>
#include <numeric>

#include "base/numbers.hpp"

namespace linemill {

void KeyRun::add(std::string_view text, std::size_t most_pieces) {
  text.copy(text_.reserve(given_ + text.size(), given_) + given_, text.size());
  pieces_.reserve(count_ + most_pieces, count_);
  first_of_batch_ = count_;
}

// A radix sort: it is stable, and takes no longer when the job has more keys than the run.
void KeyRun::sort(std::uint32_t last_key) {
  constexpr unsigned kBits = 11;
  constexpr std::uint32_t kMask = (1U << kBits) - 1;
  for (unsigned shift = 0; std::uint64_t{last_key} >> shift != 0; shift += kBits) {
    const std::span pieces(pieces_.data(), count_);
    std::array<std::uint32_t, kMask + 1> places{};
    for (const Piece& piece : pieces) ++places[piece.key >> shift & kMask];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    Piece* const sorted = spare_.reserve(count_);
    for (const Piece& piece : pieces) sorted[places[piece.key >> shift & kMask]++] = piece;
    std::swap(pieces_, spare_);
  }
}

// Calls `visit(chunk, pieces)`. Chunks stay small, since each is read back whole.
template <class Visit>
void KeyRun::for_each_chunk(Visit visit) const {
  constexpr std::size_t kEnough = 64 * kKiB;
  const Piece* const end = pieces_.data() + count_;
  for (const Piece* at = pieces_.data(); at != end;) {
    const Piece* const first = at++;
    Spill::Chunk chunk{first->key, first->size};
    while (at != end && at->key == chunk.key && at->size != 0 && chunk.size != 0 &&
           chunk.size < kEnough) {
      chunk.size += at++->size;
    }
    visit(chunk, std::span(first, at));
  }
}

void KeyRun::spill(Spill& to, std::uint32_t last_key, std::span<Spill::Segment> lanes) {
  sort(last_key);
  std::uint64_t size = given_;
  for_each_chunk([&](Spill::Chunk chunk, std::span<const Piece>) { size += sizeof chunk; });
  Spill::Writer writer(to, size);
  const auto lane_count = static_cast<std::uint32_t>(lanes.size());
  for (std::uint32_t lane = 0; lane < lane_count; ++lane) {
    const std::uint64_t start = writer.offset();
    for_each_chunk([&](Spill::Chunk chunk, std::span<const Piece> pieces) {
      if (chunk.key % lane_count != lane) return;
      writer.begin(chunk);
      for (const Piece& piece : pieces) writer.put({text_.data() + piece.start, piece.size});
    });
    lanes[lane] = {start, writer.offset() - start};
  }
  writer.flush();
  count_ = given_ = 0;
}

void KeyRun::release_above(std::size_t size) {
  if (text_.capacity() > size) text_.release();
  if (pieces_.capacity() * sizeof(Piece) > size) pieces_.release();
  if (spare_.capacity() * sizeof(Piece) > size) spare_.release();
}

}  // namespace linemill
