#pragma once

#include <algorithm>
#include <cstring>

#include "format/batch.hpp"

namespace linemill {

// Edits parts of a batch's records. What lies between two edits is copied in one piece, however
// many records it spans, and a batch without edits is not copied at all.
class Splicer {
 public:
  explicit Splicer(Batch& batch) : batch_(batch), text_(batch.text()), lines_(batch.lines()) {}

  // The records as they were.
  const Lines& lines() const { return lines_; }

  // Removes `part`, which lies in the content of record `line` and after all earlier edits.
  void cut(std::size_t line, std::string_view part) {
    if (out_ == nullptr) [[unlikely]] {
      stops_ = batch_.spare_stops(lines_.count);
      grow(0);
    }
    copy_up_to(line, part.data() - text_.data());
    copied_ += part.size();
  }

  // Puts padded text in the place of the last cut.
  void insert(std::string_view text) {
    if (size_ + text.size() + (text_.size() - copied_) > room_) [[unlikely]] {
      grow(text.size());
    }
    append(text);
  }

  // Makes the edits take effect. It needs no memory, so it may follow a failure.
  void finish() {
    if (out_ == nullptr) return;
    copy_up_to(lines_.count, text_.size());
    batch_.adopt_spare();
  }

 private:
  // There is always room for the rest of the old text.
  void grow(std::size_t more) {
    const std::size_t needed = size_ + more + (text_.size() - copied_);
    const std::size_t room = std::max(needed, std::min(needed + size_ / 8, kLargestBatch));
    out_ = batch_.spare_text(room, size_);
    room_ = room;
  }

  void copy_up_to(std::size_t line, std::size_t offset) {
    const auto shift = static_cast<std::uint32_t>(size_ - copied_);
    for (; line_ < line; ++line_) stops_[line_] = lines_.stops[line_] + shift;
    append({text_.data() + copied_, offset - copied_});
    copied_ = offset;
  }

  void append(std::string_view text) {
    constexpr std::size_t kWidth = 64;
    char* const to = out_ + size_;
    size_ += text.size();
    if (text.size() <= kWidth) {
      std::memcpy(to, text.data(), kWidth);
    } else {
      std::memcpy(to, text.data(), text.size());
    }
  }

  Batch& batch_;
  const std::string_view text_;
  const Lines lines_;
  std::size_t copied_ = 0;  // of the old text
  std::size_t line_ = 0;    // the first without a new stop
  char* out_ = nullptr;
  std::uint32_t* stops_ = nullptr;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
};

}  // namespace linemill
