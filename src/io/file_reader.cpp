#include "io/file_reader.hpp"

#include <cstring>

#include "base/error.hpp"
#include "io/file_access.hpp"

namespace linemill {
namespace {

// A regular file. Its size is only a hint: a log grows, and files in /sys overstate theirs. So
// chunks that the size vouches for are read in parallel, and the rest in order until a read ends.
class PositionalReader final : public Reader {
 public:
  PositionalReader(os::File file, bool is_shared, const os::Status& status,
                   const ReadContext& context)
      : file_(std::move(file)),
        access_(FileAccess::open(file_, status, context)),
        size_(status.st_size),
        offset_(is_shared ? file_.offset() : 0),
        is_shared_(is_shared),
        context_(context) {}

  void claim(Chunk& chunk) override {
    const std::span<char> room = chunk.prepare(context_.block_size);
    chunk.filled = offset_ + room.size() > size_ || (access_ && access_->needs_order());
    if (chunk.filled) chunk.bytes = room.first(read_at(room, offset_));
    chunk.end_offset = offset_ += chunk.bytes.size();
    chunk.last = chunk.bytes.size() < room.size();
    chunk.stalled = false;
    context_.bytes_read += chunk.bytes.size();
    if (!chunk.last) return;
    if (offset_ < size_ && static_cast<std::uint64_t>(file_.status().st_size) < size_) shrank();
    leave_at(offset_);
  }

  void fill(Chunk& chunk) override {
    const std::size_t size = chunk.bytes.size();
    if (read_at(chunk.bytes, chunk.end_offset - size) < size) shrank();
  }

  std::uint64_t skip_to(std::uint64_t offset) override {
    return offset > offset_ ? offset - std::exchange(offset_, offset) : 0;
  }

  void leave_at(std::uint64_t offset) override {
    if (is_shared_) file_.seek(offset);
  }

 private:
  std::size_t read_at(std::span<char> into, std::uint64_t offset) const {
    const std::size_t vouched = offset < size_ ? std::min(into.size(), size_ - offset) : 0;
    const std::size_t done =
        access_ && vouched > 0 ? access_->copy(into.first(vouched), offset) : 0;
    return done + file_.read_at(into.subspan(done), offset + done, size_);
  }

  [[noreturn]] void shrank() const { fail("{}: the file shrank while it was read", file_.name()); }

  os::File file_;
  std::unique_ptr<FileAccess> access_;
  std::uint64_t size_;
  std::uint64_t offset_;
  bool is_shared_;
  ReadContext context_;
};

// A pipe, a terminal or a device. A chunk is whatever has arrived.
class StreamReader final : public Reader {
 public:
  StreamReader(os::File file, const ReadContext& context)
      : file_(std::move(file)), context_(context) {}

  void claim(Chunk& chunk) override {
    const std::span<char> room = chunk.prepare(context_.block_size);
    std::size_t size = 0;
    do {
      const std::size_t got = file_.read(room.subspan(size), &context_.stop);
      size += got;
      chunk.last = got == 0;
      chunk.stalled = !chunk.last && !file_.has_input();
    } while (size < room.size() && !chunk.last && !chunk.stalled);
    chunk.bytes = room.first(size);
    chunk.end_offset = offset_ += size;
    chunk.filled = true;
    context_.bytes_read += size;
  }

 private:
  os::File file_;
  std::uint64_t offset_ = 0;
  ReadContext context_;
};

// The caller's memory has no padding, so it is copied like any other input.
class MemoryReader final : public Reader {
 public:
  MemoryReader(std::string_view text, const ReadContext& context)
      : text_(text), context_(context) {}

  void claim(Chunk& chunk) override {
    const std::size_t size = std::min(context_.block_size, text_.size() - offset_);
    chunk.prepare(size);
    chunk.end_offset = offset_ += size;
    chunk.filled = size == 0;
    chunk.last = offset_ == text_.size();
    chunk.stalled = false;
    context_.bytes_read += size;
  }

  void fill(Chunk& chunk) override {
    const std::size_t size = chunk.bytes.size();
    std::memcpy(chunk.bytes.data(), &text_[chunk.end_offset - size], size);
  }

 private:
  std::string_view text_;
  std::size_t offset_ = 0;
  ReadContext context_;
};

}  // namespace

std::unique_ptr<Reader> make_file_reader(os::File file, bool is_shared,
                                         const ReadContext& context) {
  const os::Status status = file.status();
  // Files in /proc report no size, and some of them cannot seek.
  if (os::is_regular(status) && status.st_size > 0) {
    return std::make_unique<PositionalReader>(std::move(file), is_shared, status, context);
  }
  if (S_ISFIFO(status.st_mode)) file.try_widen_pipe();
  return std::make_unique<StreamReader>(std::move(file), context);
}

std::unique_ptr<Reader> make_memory_reader(std::string_view text, const ReadContext& context) {
  return std::make_unique<MemoryReader>(text, context);
}

}  // namespace linemill
