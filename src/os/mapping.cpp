#include "os/mapping.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "os/call.hpp"

namespace linemill::os {

Mapping::Mapping(const File& file, std::uint64_t size) : file_(file), size_(size) {
  require("map", file.name(), [&] {
    start_ = static_cast<char*>(mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0));
    return start_ == MAP_FAILED ? -1 : 0;
  });
  attempt("advise", [&] { return madvise(start_, size_, MADV_SEQUENTIAL); });
}

Mapping::~Mapping() {
  munmap(start_, size_);
}

std::size_t Mapping::copy(std::span<char> into, std::uint64_t offset) const {
  const iovec to{into.data(), into.size()};
  const iovec from{start_ + offset, into.size()};
  return require("read the mapping", file_.name(), [&] {
    const auto copied = process_vm_readv(gettid(), &to, 1, &from, 1, 0);
    return copied < 0 && errno == EFAULT ? 0 : copied;
  });
}

void Mapping::release(std::uint64_t offset, std::uint64_t size) const {
  attempt("advise", [&] { return madvise(start_ + offset, size, MADV_DONTNEED); });
}

}  // namespace linemill::os
