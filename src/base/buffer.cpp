#include "base/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {

namespace {

// The old pages are given up as they are copied, so that a long record is never resident twice.
void move_bytes(char* to, char* from, std::size_t size) {
  constexpr std::size_t kStep = 4 * kMiB;
  for (; size > kStep; size -= kStep, to += kStep, from += kStep) {
    std::memcpy(to, from, kStep);
    madvise(from, kStep, MADV_DONTNEED);
  }
  std::memcpy(to, from, size);
}

}  // namespace

void Allocation::grow(std::size_t bytes, std::size_t keep) {
  constexpr std::size_t kPage = 4096;
  // Growing by half keeps repeated appends linear without charging much that is never used.
  bytes = std::max(bytes, capacity_ + (keep > 0 ? capacity_ / 2 : capacity_ / 8));
  if (keep == 0) release();

  Allocation larger(*budget_);
  budget_->charge(bytes);
  larger.capacity_ = bytes;
  // Aligning to a page costs a fresh one each time, which a small buffer is not worth.
  const std::size_t alignment = bytes < kPage ? alignof(std::max_align_t) : kPage;
  if (posix_memalign(&larger.data_, alignment, bytes + kPadding) != 0) {
    fail("the system has no memory left for a buffer of {}", format_size(bytes));
  }
  if (keep > 0) move_bytes(static_cast<char*>(larger.data_), static_cast<char*>(data_), keep);
  swap(larger);
}

void Allocation::release() noexcept {
  std::free(std::exchange(data_, nullptr));
  budget_->refund(std::exchange(capacity_, 0));
}

}  // namespace linemill
