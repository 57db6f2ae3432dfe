#include "base/buffer.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {

void Allocation::grow(std::size_t bytes, std::size_t keep) {
  constexpr std::size_t kPage = 4096;
  // Growing by half keeps repeated appends linear without charging much that is never used.
  bytes = std::max(bytes, capacity_ + (keep > 0 ? capacity_ / 2 : capacity_ / 8));
  if (keep == 0) release();

  Allocation larger(*budget_);
  budget_->charge(bytes);
  larger.capacity_ = bytes;
  if (posix_memalign(&larger.data_, kPage, bytes + kPadding) != 0) {
    fail("the system has no memory left for a buffer of {}", format_size(bytes));
  }
  if (keep > 0) std::memcpy(larger.data_, data_, keep);
  swap(larger);
}

void Allocation::release() noexcept {
  std::free(std::exchange(data_, nullptr));
  budget_->refund(std::exchange(capacity_, 0));
}

}  // namespace linemill
