// Ways to move a file's bytes, with no work done on them, on one thread and in 256 KiB blocks.
// Usage: file_ways read pread|kernel-copy|memcpy|in-place PATH   prints the count of lines
//        file_ways write pwrite|reserved|mmap|uring|uring-direct PATH BYTES
#include <fcntl.h>
#include <liburing.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "simd/scan.hpp"

namespace {

constexpr long kBlock = 256 << 10;
alignas(4096) char block[kBlock + 4096];

void check(bool succeeded) {
  if (succeeded) return;
  std::perror("file_ways");
  std::exit(1);
}

char* map(int file, long size, int protection) {
  void* const start = mmap(nullptr, size, protection, MAP_SHARED, file, 0);
  check(start != MAP_FAILED);
  madvise(start, size, MADV_SEQUENTIAL);
  return static_cast<char*>(start);
}

void read_file(std::string_view way, int file) {
  // Whole blocks short of the end, so that a vector that is loaded past a block is still mapped.
  const long size = lseek(file, 0, SEEK_END);
  char* const mapped = map(file, size, PROT_READ);
  std::size_t lines = 0;
  for (long at = 0; at + kBlock + 4096 <= size; at += kBlock) {
    const iovec to{block, kBlock};
    const iovec from{mapped + at, kBlock};
    if (way == "pread") check(pread(file, block, kBlock, at) == kBlock);
    if (way == "kernel-copy") check(process_vm_readv(getpid(), &to, 1, &from, 1, 0) == kBlock);
    if (way == "memcpy") std::memcpy(block, mapped + at, kBlock);
    lines += linemill::simd::count({way == "in-place" ? mapped + at : block, kBlock}, '\n');
  }
  std::printf("%zu\n", lines);
}

void write_through_ring(int file, long size) {
  constexpr long kDepth = 8;
  io_uring ring{};
  check(io_uring_queue_init(kDepth, &ring, 0) == 0);
  for (long started = 0, done = 0; done < size; done += kBlock) {
    for (; started < std::min(size, done + kDepth * kBlock); started += kBlock) {
      io_uring_prep_write(io_uring_get_sqe(&ring), file, block, kBlock, started);
    }
    io_uring_cqe* result = nullptr;
    check(io_uring_submit(&ring) >= 0 && io_uring_wait_cqe(&ring, &result) == 0 &&
          result->res == kBlock);
    io_uring_cqe_seen(&ring, result);
  }
}

void write_file(std::string_view way, int file, long size) {
  std::memset(block, 'x', kBlock);
  if (way != "pwrite") check(fallocate(file, 0, 0, size) == 0);
  if (way.starts_with("uring")) return write_through_ring(file, size);
  char* const mapped = way == "mmap" ? map(file, size, PROT_READ | PROT_WRITE) : nullptr;
  for (long at = 0; at < size; at += kBlock) {
    if (mapped != nullptr) {
      std::memcpy(mapped + at, block, kBlock);
    } else {
      check(pwrite(file, block, kBlock, at) == kBlock);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bool writes = argc == 5;
  if (argc != 4 && !writes) return 2;
  const std::string_view way = argv[2];
  const int direct = way == "uring-direct" ? O_DIRECT : 0;
  const int file = open(argv[3], writes ? O_RDWR | O_CREAT | direct : O_RDONLY, 0666);
  check(file >= 0);
  writes ? write_file(way, file, std::atol(argv[4]) / kBlock * kBlock) : read_file(way, file);
}
