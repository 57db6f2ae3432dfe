#include "base/budget.hpp"

#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill {

void Budget::charge(std::uint64_t bytes) {
  if (used_.fetch_add(bytes) + bytes <= limit_) return;
  refund(bytes);
  fail("the job needs more than {} of memory; raise --memory", format_size(limit_));
}

}  // namespace linemill
