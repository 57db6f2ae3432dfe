#include "os/pages.hpp"

#include <sys/mman.h>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/call.hpp"

namespace linemill::os {

Pages::~Pages() {
  if (data_ != nullptr) attempt("munmap", [&] { return ::munmap(data_, size_); });
}

void Pages::grow(std::size_t size) {
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* moved = MAP_FAILED;
  attempt("mmap", [&] {
    moved = data_ == nullptr ? ::mmap(nullptr, size, PROT_READ | PROT_WRITE, kFlags, -1, 0)
                             : ::mremap(data_, size_, size, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? -1 : 0;
  });
  if (moved == MAP_FAILED)
    fail("the system has no memory left for a table of {}", format_size(size));
  data_ = moved;
  size_ = size;
  // Huge pages save most of the faults and address look-ups, but would bloat a small table.
  if (size >= 8 * kMiB) attempt("madvise", [&] { return ::madvise(data_, size, MADV_HUGEPAGE); });
}

}  // namespace linemill::os
