#pragma once

#include <cstddef>
#include <cstdint>
#include <linemill/line_writer.hpp>
#include <span>
#include <string_view>

// Kernels that copy parts of lines.
namespace linemill::simd {

// A run of characters, counted from the start of a line.
struct Piece {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

// The gaps to leave out of a line, given its length: ascending, and within the line.
class SlicePlan {
 public:
  // For each length below `lengths`, `width` gaps, of which the last may be empty.
  const Piece* table = nullptr;
  std::size_t lengths = 0;
  std::size_t width = 0;

  // For longer lines. The result is valid until the next call.
  virtual std::span<const Piece> gaps_of(std::size_t length) = 0;

 protected:
  ~SlicePlan() = default;
};

// Maps bytes of valid UTF-8 to characters and back, each in constant time. A word is 64 bytes, and
// so at least 16 characters: any character is in the word of the sample before it, or the next.
struct CharacterIndex {
  static constexpr std::size_t kSampleEvery = 16;
  static std::size_t words(std::size_t text_size) { return text_size / 64 + 2; }
  static std::size_t samples(std::size_t text_size) { return text_size / kSampleEvery + 8; }

  std::uint64_t* first_bytes;        // for each word, a bit for each byte that starts a character
  std::uint32_t* characters_before;  // for each word
  std::uint32_t* word_of;            // for each sample
};

void index_characters(std::string_view text, const CharacterIndex& index);

// Writes the lines without their gaps to `out`, and where each line then stops to `stops`. The
// lines are all of their text, side by side. Without an index, characters are bytes.
void slice(const detail::Lines& lines, SlicePlan& plan, const CharacterIndex* index, char* out,
           std::uint32_t* stops);

// Writes the lines as they are, side by side.
void join(const detail::Lines& lines, char* out, std::uint32_t* stops);

}  // namespace linemill::simd
