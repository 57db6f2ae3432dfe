#include "io/file_access.hpp"

#include <bit>
#include <cstring>

#include "base/error.hpp"
#include "os/mapping.hpp"
#include "os/ring.hpp"

namespace linemill {
namespace {

class MappedAccess final : public FileAccess {
 public:
  MappedAccess(const os::File& file, const os::Status& status, const ReadContext& context)
      : file_(file),
        mapped_(status),
        mapping_(file, status.st_size),
        window_(std::clamp(std::bit_floor(context.budget.limit() / 16), 64 * kKiB, 8 * kMiB)) {}

  bool needs_order() const override { return false; }

  std::size_t copy(std::span<char> into, std::uint64_t offset) override {
    if (changed_) return 0;
    const std::size_t copied = mapping_.copy(into, offset);
    release_behind(offset, offset + into.size());
    // A file that was cut during the copy gave NULs, and may have grown back since.
    const os::Status now = file_.status();
    if (now.st_size == mapped_.st_size && now.st_ctim.tv_sec == mapped_.st_ctim.tv_sec &&
        now.st_ctim.tv_nsec == mapped_.st_ctim.tv_nsec) {
      return copied;
    }
    changed_ = true;
    return 0;
  }

 private:
  // Unmapping interrupts the other cores, so it is done a window at a time. It lags by a window,
  // which slower workers may still be reading.
  void release_behind(std::uint64_t begin, std::uint64_t end) const {
    const std::uint64_t first = std::max<std::uint64_t>(begin / window_, 1) - 1;
    const std::uint64_t last = std::max<std::uint64_t>(end / window_, 1) - 1;
    if (last > first) mapping_.release(first * window_, (last - first) * window_);
  }

  const os::File& file_;
  os::Status mapped_;
  os::Mapping mapping_;
  std::uint64_t window_;
  std::atomic<bool> changed_ = false;
};

// The file is read in pieces of one size, whatever the blocks are. Piece N uses slot N % kSlots.
class DirectAccess final : public FileAccess {
 public:
  DirectAccess(const os::File& file, const os::Status& status, const ReadContext& context)
      : size_(status.st_size),
        piece_size_(std::clamp(std::bit_floor(std::min(context.budget.limit() / 8, size_) / kSlots),
                               os::DirectReads::kAlignment, kMiB)),
        memory_(context.budget),
        reads_(file, kSlots) {
    const std::size_t size = kSlots * piece_size_;
    const std::size_t slack = size >= os::DirectReads::kHugePage ? os::DirectReads::kHugePage : 0;
    slots_ = memory_.reserve(size + slack);
    if (slack == 0) return;
    slots_ += slack - reinterpret_cast<std::uintptr_t>(slots_) % slack;
    os::DirectReads::prefer_huge_pages({slots_, size});
  }

  bool needs_order() const override { return true; }

  std::size_t copy(std::span<char> into, std::uint64_t offset) override {
    std::size_t done = 0;
    while (done < into.size()) {
      const std::string_view piece = wait_for((offset + done) / piece_size_);
      const std::size_t skipped = (offset + done) % piece_size_;
      if (piece.size() <= skipped) break;
      done += piece.copy(&into[done], into.size() - done, skipped);
    }
    return done;
  }

 private:
  static constexpr unsigned kSlots = 8;

  std::string_view wait_for(std::uint64_t piece) {
    for (; oldest_ < std::min(piece, next_); ++oldest_) reads_.finish(oldest_ % kSlots);
    oldest_ = piece;
    // Reading ahead starts slowly, for the job that needs only the first lines.
    const std::uint64_t ahead = std::min<std::uint64_t>(kSlots, started_ + 1);
    for (next_ = std::max(next_, piece); next_ < piece + ahead && next_ * piece_size_ < size_;) {
      reads_.start(next_ % kSlots, {memory_of(next_), piece_size_}, next_ * piece_size_);
      ++next_;
      ++started_;
    }
    return {memory_of(piece), reads_.finish(piece % kSlots)};
  }

  char* memory_of(std::uint64_t piece) const { return slots_ + piece % kSlots * piece_size_; }

  std::uint64_t size_;
  std::size_t piece_size_;
  std::uint64_t oldest_ = 0;  // pieces from here to next_ have been started
  std::uint64_t next_ = 0;
  std::uint64_t started_ = 0;
  Buffer<char> memory_;  // outlives the reads
  char* slots_ = nullptr;
  os::DirectReads reads_;
};

}  // namespace

std::unique_ptr<FileAccess> FileAccess::open(const os::File& file, const os::Status& status,
                                             const ReadContext& context) {
  try {
    if (context.io == Io::mmap) return std::make_unique<MappedAccess>(file, status, context);
    if (context.io == Io::uring) return std::make_unique<DirectAccess>(file, status, context);
    return nullptr;
  } catch (const Error& error) {
    fail("{}; use --io read", error.what());
  }
}

}  // namespace linemill
