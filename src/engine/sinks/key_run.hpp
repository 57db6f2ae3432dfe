#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.hpp"
#include "engine/sinks/spill.hpp"

namespace linemill {

// A few batches of text with the keys of its records, on their way to a Spill. Not thread-safe.
class KeyRun {
 public:
  explicit KeyRun(Budget& budget) : text_(budget), pieces_(budget), spare_(budget) {}

  // Takes a batch's text, which at most `most_pieces` calls of the next two must then give out.
  void add(std::string_view text, std::size_t most_pieces);

  // The next `size` bytes, if any, belong to this key.
  void give(std::uint32_t key, std::uint32_t size) {
    if (size == 0) return;
    if (count_ > first_of_batch_ && pieces_[count_ - 1].key == key) {
      pieces_[count_ - 1].size += size;
    } else {
      pieces_[count_++] = {key, given_, size};
    }
    given_ += size;
  }
  // The batch's last record, which is this key's, has no ending. An empty chunk says so.
  void end_open(std::uint32_t key) { pieces_[count_++] = {key, given_, 0}; }

  std::size_t memory() const { return given_ + 2 * count_ * sizeof(Piece); }

  // Writes a segment for each lane, which has the keys that leave its number as their remainder,
  // and starts afresh. Keys are at most `last_key`.
  void spill(Spill& to, std::uint32_t last_key, std::span<Spill::Segment> lanes);
  void release_above(std::size_t size);

 private:
  struct Piece {
    std::uint32_t key;
    std::uint32_t start;
    std::uint32_t size;
  };

  void sort(std::uint32_t last_key);
  template <class Visit>
  void for_each_chunk(Visit visit) const;

  Buffer<char> text_;
  Buffer<Piece> pieces_;
  Buffer<Piece> spare_;
  std::uint32_t given_ = 0;
  std::size_t count_ = 0;
  std::size_t first_of_batch_ = 0;
};

}  // namespace linemill
