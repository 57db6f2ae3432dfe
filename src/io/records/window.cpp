#include "io/records/window.hpp"

#include <algorithm>
#include <cstring>

#include "base/numbers.hpp"

namespace linemill::records {
namespace {

// Spares a file of small blocks a system call for each. It is moved when the window slides, so it
// is small beside a block of the usual size.
constexpr std::size_t kReadAhead = 16 * kKiB;

}  // namespace

std::string_view Window::peek(std::uint64_t offset, std::uint64_t wanted) {
  if (size_) wanted = std::min(wanted, *size_ - std::min(offset, *size_));
  if (offset < start_ || offset + wanted > start_ + held_) {
    slide_to(offset);
    fill(wanted);
  }
  return {buffer_.data() + (offset - start_), held_ - (offset - start_)};
}

void Window::slide_to(std::uint64_t offset) {
  const bool overlaps = offset >= start_ && offset < start_ + held_;
  held_ = overlaps ? start_ + held_ - offset : 0;
  if (overlaps) std::memmove(buffer_.data(), buffer_.data() + (offset - start_), held_);
  start_ = offset;
}

void Window::fill(std::uint64_t wanted) {
  while (held_ < wanted) {
    // Nothing says that a stream has the bytes, so its buffer at most doubles before they come.
    const std::size_t goal = size_ ? std::min(wanted + kReadAhead, *size_ - start_)
                                   : std::min<std::uint64_t>(wanted, 2 * held_) + kReadAhead;
    if (size_ || held_ == buffer_.capacity()) buffer_.reserve(goal, held_);
    const std::span room(buffer_.data() + held_, std::min(goal, buffer_.capacity()) - held_);
    const std::size_t got = size_ ? file_.read_at(room, start_ + held_) : file_.read(room);
    if (got == 0) return;
    held_ += got;
  }
}

}  // namespace linemill::records
