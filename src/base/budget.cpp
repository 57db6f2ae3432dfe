#include "base/budget.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {

void Budget::charge(std::uint64_t bytes, std::uint64_t spare) {
  // A charge that fails is never visible, so that it cannot make another thread's fail too.
  for (std::uint64_t used = used_; used + bytes + spare <= limit_;) {
    if (used_.compare_exchange_weak(used, used + bytes)) return;
  }
  fail("the job needs more than {} of memory; raise --memory", format_size(limit_));
}

}  // namespace linemill
