#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace linemill {

class LineWriter;

namespace detail {

// The records of one block. Each is its content followed at once by its ending, which is empty only
// for the last line of an input. The text may be read some way past `text_size`.
struct Lines {
  const char* text = nullptr;
  std::size_t text_size = 0;
  const std::uint32_t* starts = nullptr;
  const std::uint32_t* stops = nullptr;  // past the ending
  const std::uint8_t* ending_sizes = nullptr;
  std::size_t count = 0;

  std::size_t content_stop(std::size_t i) const { return stops[i] - ending_sizes[i]; }
  std::string_view content(std::size_t i) const {
    return {text + starts[i], content_stop(i) - starts[i]};
  }
  std::string_view ending(std::size_t i) const { return {text + content_stop(i), ending_sizes[i]}; }
  std::string_view whole(std::size_t i) const { return {text + starts[i], stops[i] - starts[i]}; }
};

// A block that is being rewritten, one new record for each old one.
class Rewrite {
 public:
  // Calls `function(content, writer)` for each record, and adds the record's own ending.
  template <bool kAddsEndings = true, class Function>
  void each(Function&& function);

  // Makes room for `more` bytes after the first `used`; `text` and `limit` may move.
  virtual void grow(std::size_t used, std::size_t more) = 0;

  Lines lines;
  char* text = nullptr;  // may be written some way past `limit`
  char* limit = nullptr;
  std::uint32_t* stops = nullptr;
  std::size_t done = 0;  // how many records are finished, also after an exception

 protected:
  ~Rewrite() = default;
};

}  // namespace detail

// Where a rewriting step puts a line's new content. Valid only during the call that receives it.
class LineWriter {
 public:
  void append(std::string_view text) {
    make_room(text.size());
    // A short piece of the block itself is copied at a fixed width, which needs no branch on its
    // size. Other memory has no padding to allow that.
    const auto offset = reinterpret_cast<std::uintptr_t>(text.data()) - block_;
    if (text.size() <= kFixedWidth && offset < block_size_) [[likely]] {
      copy_fixed(text.data());
    } else if (!text.empty()) {
      std::memcpy(cursor_, text.data(), text.size());
    }
    cursor_ += text.size();
  }

  void push_back(char byte) {
    make_room(1);
    *cursor_++ = byte;
  }

  // With push_back, lets std::back_inserter and so fmt::format_to write here.
  using value_type = char;

 private:
  friend class detail::Rewrite;
  static constexpr std::size_t kFixedWidth = 32;

  explicit LineWriter(detail::Rewrite& target)
      : target_(&target),
        cursor_(target.text),
        limit_(target.limit),
        block_(reinterpret_cast<std::uintptr_t>(target.lines.text)),
        block_size_(target.lines.text_size) {}

  void make_room(std::size_t size) {
    if (static_cast<std::ptrdiff_t>(size) <= limit_ - cursor_) [[likely]] {
      return;
    }
    const auto used = static_cast<std::size_t>(cursor_ - target_->text);
    target_->grow(used, size);
    cursor_ = target_->text + used;
    limit_ = target_->limit;
  }

  void copy_fixed(const char* from) {
    // Hides where the pointer came from: given a short literal, the compiler would warn of an
    // overread on this path, which such a literal never takes.
    asm("" : "+r"(from));
    std::memcpy(cursor_, from, kFixedWidth);
  }

  detail::Rewrite* target_;
  char* cursor_;
  char* limit_;
  std::uintptr_t block_;
  std::size_t block_size_;
};

template <bool kAddsEndings, class Function>
void detail::Rewrite::each(Function&& function) {
  const Lines old = lines;
  std::uint32_t* const new_stops = stops;
  LineWriter writer(*this);
  std::size_t i = 0;
  try {
    for (; i < old.count; ++i) {
      const std::string_view content = old.content(i);
      const std::size_t ending_size = old.ending_sizes[i];
      function(content, writer);
      if (kAddsEndings) {
        writer.make_room(ending_size);
        std::memcpy(writer.cursor_, content.data() + content.size(), 2);
        writer.cursor_ += ending_size;
      }
      new_stops[i] = static_cast<std::uint32_t>(writer.cursor_ - text);
    }
  } catch (...) {
    done = i;
    throw;
  }
  done = i;
}

}  // namespace linemill
