#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/budget.hpp"

namespace linemill {

enum class Compression : std::uint8_t { none, gzip, bgzip, zstd };

// What the extension of an output's name asks for, in any letter case.
Compression compression_named(std::string_view path);

// How an output is compressed: as frames that do not refer to each other, so that they can be
// written, and read, in parallel. The bytes depend on the text and on these fields alone.
struct Packing {
  // Level 0 is the format's default. Frames shrink if `memory` is scarce. Throws a usage Error.
  static Packing of(Compression compression, unsigned level, std::uint64_t memory);

  // About what each worker needs for it.
  std::uint64_t worker_memory() const;

  Compression compression = Compression::none;
  int level = 0;
  std::size_t frame_size = 0;  // before compression
};

// One worker's means to compress, for any number of files. It takes its memory at first use.
class Compressor {
 public:
  // Which of its file's frames a text makes.
  struct Position {
    bool first;
    bool last;
  };

  // Null for Compression::none.
  static std::unique_ptr<Compressor> make(const Packing& packing, Budget& budget);
  virtual ~Compressor() = default;

  // Gives a frame, with its checksum, for each frame_size of `text` and for the rest; one even for
  // no text. Results can be joined to make a file. Each lasts until the next call.
  virtual std::string_view compress(std::string_view text, Position position) = 0;
};

}  // namespace linemill
