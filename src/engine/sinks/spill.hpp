#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.hpp"
#include "io/atomic_file.hpp"

namespace linemill {

// A nameless file where text waits for its key's turn. It is made of segments, and a segment of
// chunks in the order of their keys. Thread-safe.
class Spill {
 public:
  // Followed by `size` bytes of whole records.
  struct Chunk {
    std::uint32_t key;
    std::uint32_t size;
  };

  struct Segment {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  // Fills the space that it has claimed, from start to end.
  class Writer {
   public:
    Writer(Spill& spill, std::uint64_t size);

    std::uint64_t offset() const { return offset_ + used_; }
    void begin(Chunk chunk);
    // The text is padded.
    void put(std::string_view text) {
      if (used_ + text.size() > spill_.write_size_) [[unlikely]] {
        flush(text);
      } else {
        copy_padded(buffer_.data() + used_, text);
        used_ += text.size();
      }
    }
    void flush(std::string_view more = {});

   private:
    Spill& spill_;
    std::uint64_t offset_;
    Buffer<char> buffer_;
    std::size_t used_ = 0;
  };

  // Reads segments side by side, once. Chunks come by key, and those of a key by segment.
  class Merger {
   public:
    Merger(Spill& spill, std::span<const Segment> segments, std::size_t memory);

    // Null after the last.
    const Chunk* chunk() const { return waiting_.empty() ? nullptr : &cursors_[first()].chunk; }
    // Gives the chunk's text to `use` in padded pieces, and goes on to the next.
    void take(const std::function<void(std::string_view)>& use);

   private:
    struct Cursor {
      Segment unread;
      std::uint64_t discarded_to;
      std::span<char> buffer;
      std::string_view buffered;
      Chunk chunk;
    };

    std::uint32_t first() const { return static_cast<std::uint32_t>(waiting_.front()); }
    void enqueue(std::uint32_t index);
    std::string_view read(Cursor& cursor, std::size_t most);
    void refill(Cursor& cursor);

    Spill& spill_;
    Buffer<char> buffers_;
    std::vector<Cursor> cursors_;
    std::vector<std::uint64_t> waiting_;  // a heap of keys, each above its cursor's index
  };

  // The file is in the folder of `path`, and errors carry that name.
  Spill(const std::string& path, std::size_t write_size, Budget& budget);

  // Merges neighbours until a Merger can read all that are left within `memory`. It calls `check`
  // often, which may throw.
  void reduce(std::vector<Segment>& segments, std::size_t memory,
              const std::function<void()>& check);

 private:
  Segment join(std::span<const Segment> segments, std::size_t memory,
               const std::function<void()>& check);

  AtomicFile file_;
  const std::size_t write_size_;
  Budget& budget_;
  std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace linemill
