#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/reader.hpp"

namespace linemill {

// A Reader's bytes for one who takes them in pieces of their own choosing: what has been read and
// not yet consumed always lies side by side.
class Lookahead {
 public:
  // Takes over `first`, the filled chunk that `reader` gave last.
  Lookahead(std::shared_ptr<Reader> reader, Chunk& first, Budget& budget);

  std::string_view bytes() const { return bytes_; }
  void consume(std::size_t size);
  std::uint64_t consumed() const { return consumed_; }

  // Adds one more chunk, which may be empty and may be waited for. Not after ended().
  void read_more();
  // Reads until there are `size` bytes, or reading would wait. False if that added nothing.
  bool try_extend(std::size_t size);

  // These describe what follows bytes().
  bool ended() const { return chunk_.last || !chunk_.damage.empty(); }
  bool stalled() const { return chunk_.stalled; }
  const std::string& damage() const { return chunk_.damage; }

 private:
  std::shared_ptr<Reader> reader_;
  Chunk chunk_;
  Buffer<char> joined_;
  bool is_joined_ = false;  // bytes_ lies in joined_ and not in chunk_
  std::string_view bytes_;
  std::uint64_t consumed_ = 0;
};

}  // namespace linemill
