#include "os/ring.hpp"

#include <fcntl.h>
#include <liburing.h>
#include <sys/mman.h>

#include "os/call.hpp"
#include "os/paths.hpp"

namespace linemill::os {
namespace {

// liburing returns an error's code, negated.
int with_errno(int result) {
  if (result >= 0) return result;
  errno = -result;
  return -1;
}

}  // namespace

// The file is opened anew, since other processes may share the flags of an inherited descriptor.
DirectReads::DirectReads(const File& file, unsigned slots)
    : direct_(File::try_open(proc_path(file), O_RDONLY | O_DIRECT, 0, file.name())) {
  if (!direct_.is_open()) throw_errno(file.name(), "open for direct I/O");
  ring_ = std::make_unique<io_uring>();
  results_.resize(slots);
  require("start io_uring", file.name(),
          [&] { return with_errno(io_uring_queue_init(slots, ring_.get(), 0)); });
}

DirectReads::~DirectReads() {
  while (in_flight_ > 0 && (collect_one() == 0 || errno == EINTR)) {
  }
  io_uring_queue_exit(ring_.get());
}

void DirectReads::prefer_huge_pages(std::span<char> memory) {
  attempt("advise", [&] { return madvise(memory.data(), memory.size(), MADV_HUGEPAGE); });
}

void DirectReads::start(unsigned slot, std::span<char> into, std::uint64_t offset) {
  io_uring_sqe* const request = io_uring_get_sqe(ring_.get());
  io_uring_prep_read(request, direct_.descriptor(), into.data(), into.size(), offset);
  request->user_data = slot;
  results_[slot].reset();
  in_flight_ +=
      require("read", direct_.name(), [&] { return with_errno(io_uring_submit(ring_.get())); });
}

std::size_t DirectReads::finish(unsigned slot) {
  while (!results_[slot]) require("read", direct_.name(), [&] { return collect_one(); });
  const int result = *results_[slot];
  // A read is cancelled if the thread that started it ends.
  if (result == -ECANCELED || result == -EAGAIN || result == -EINTR) return 0;
  if (with_errno(result) < 0) throw_errno(direct_.name(), "read");
  return result;
}

int DirectReads::collect_one() {
  io_uring_cqe* done = nullptr;
  if (with_errno(io_uring_wait_cqe(ring_.get(), &done)) < 0) return -1;
  results_[done->user_data] = done->res;
  io_uring_cqe_seen(ring_.get(), done);
  --in_flight_;
  return 0;
}

}  // namespace linemill::os
