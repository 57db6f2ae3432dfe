#include "os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cassert>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "os/call.hpp"
#include "os/event.hpp"

namespace linemill::os {
namespace {

int poll_now(int descriptor, short events) {
  pollfd entry{descriptor, events, 0};
  return attempt("poll", [&] { return poll(&entry, 1, 0); }) > 0 ? entry.revents : 0;
}

void consume(std::span<iovec>& pending, std::size_t bytes) {
  for (; !pending.empty() && pending[0].iov_len <= bytes; pending = pending.subspan(1)) {
    bytes -= pending[0].iov_len;
  }
  if (pending.empty()) return;
  pending[0].iov_base = static_cast<char*>(pending[0].iov_base) + bytes;
  pending[0].iov_len -= bytes;
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::try_open(const std::string& path, int flags, mode_t mode, std::string name) {
  return {attempt("open", [&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); }),
          std::move(name)};
}

File File::open(const std::string& path, int flags, mode_t mode) {
  File file = try_open(path, flags, mode, path);
  if (!file.is_open()) throw_errno(path, "open");
  return file;
}

File File::duplicate(int descriptor, std::string name) {
  const int copy = require("open", name, [&] { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); });
  return {copy, std::move(name)};
}

Status File::status() const {
  Status status{};
  require("inspect", name_, [&] { return fstat(descriptor_, &status); });
  return status;
}

bool File::is_terminal() const {
  return isatty(descriptor_) == 1;
}

void File::wait_for(short events, const Event* stop) const {
  std::array<pollfd, 2> entries{
      {{descriptor_, events, 0}, {stop != nullptr ? stop->descriptor() : -1, POLLIN, 0}}};
  require("poll", name_, [&] { return poll(entries.data(), entries.size(), -1); });
  if (entries[1].revents != 0) throw Error("cancelled", Error::Kind::cancelled);
}

std::size_t File::read(std::span<char> into, const Event* stop) const {
  for (bool wait = stop != nullptr;; wait = true) {
    if (wait) wait_for(POLLIN, stop);
    const auto got = attempt(
        "read", [&](auto most) { return ::read(descriptor_, into.data(), most(into.size())); });
    if (got >= 0) return got;
    if (errno != EAGAIN) throw_errno(name_, "read");
  }
}

std::size_t File::read_at(std::span<char> into, std::uint64_t offset,
                          std::uint64_t likely_end) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const auto got = require("read", name_, [&](auto most) {
      return pread(descriptor_, &into[done], most(into.size() - done),
                   static_cast<off_t>(offset + done));
    });
    done += got;
    if (got == 0 || offset + done == likely_end) break;
  }
  return done;
}

bool File::has_input() const {
  return poll_now(descriptor_, POLLIN) != 0;
}

bool File::is_abandoned() const {
  return (poll_now(descriptor_, 0) & POLLERR) != 0;
}

void File::write(Pieces pieces, const Event* stop) const {
  write_all(pieces, std::nullopt, stop);
}

void File::write_at(Pieces pieces, std::uint64_t offset) const {
  write_all(pieces, offset, nullptr);
}

void File::write_all(Pieces pieces, std::optional<std::uint64_t> offset, const Event* stop) const {
  std::array<iovec, 4> vectors{};
  assert(pieces.size() <= vectors.size());
  std::size_t count = 0;
  for (const auto piece : pieces) {
    if (!piece.empty()) vectors[count++] = {const_cast<char*>(piece.data()), piece.size()};
  }
  // RWF_NOWAIT moves the waiting into poll, where `stop` can end it, without making a descriptor
  // that other processes share non-blocking.
  int flags = stop != nullptr ? RWF_NOWAIT : 0;
  for (std::span pending(vectors.data(), count); !pending.empty();) {
    const auto written = attempt("write", [&](auto most) {
      const iovec first{pending[0].iov_base, most(pending[0].iov_len)};
      const auto asked =
          first.iov_len < pending[0].iov_len ? std::span<const iovec>(&first, 1) : pending;
      return pwritev2(descriptor_, asked.data(), static_cast<int>(asked.size()),
                      offset ? static_cast<off_t>(*offset) : -1, flags);
    });
    if (written >= 0) {
      consume(pending, written);
      if (offset) *offset += written;
    } else if (errno == EAGAIN) {
      wait_for(POLLOUT, stop);
    } else if (errno == EOPNOTSUPP && flags != 0) {
      flags = 0;
    } else {
      throw_errno(name_, "write");
    }
  }
}

std::uint64_t File::offset() const {
  return require("seek", name_, [&] { return lseek(descriptor_, 0, SEEK_CUR); });
}

void File::seek(std::uint64_t offset) const {
  require("seek", name_, [&] { return lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET); });
}

void File::truncate(std::uint64_t size) const {
  require("truncate", name_, [&] { return ftruncate(descriptor_, static_cast<off_t>(size)); });
}

bool File::try_reserve(std::uint64_t offset, std::uint64_t size) const {
  return attempt("reserve", [&] {
           return fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                            static_cast<off_t>(size));
         }) == 0;
}

void File::try_widen_pipe() const {
  attempt("widen", [&] { return fcntl(descriptor_, F_SETPIPE_SZ, static_cast<int>(kMiB)); });
}

bool File::try_lock() const {
  return attempt("lock", [&] { return flock(descriptor_, LOCK_EX | LOCK_NB); }) == 0 ||
         errno != EWOULDBLOCK;
}

void File::sync() const {
  require("sync", name_, [&] { return announce_sync(descriptor_), fsync(descriptor_); });
}

void File::close() {
  // Linux frees the descriptor even when close fails, so it is never closed a second time.
  require("close", name_, [&] { return is_open() ? ::close(std::exchange(descriptor_, -1)) : 0; });
}

}  // namespace linemill::os
