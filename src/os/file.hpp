#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace linemill::os {

class Event;

using Status = struct stat;

inline bool is_regular(const Status& status) {
  return S_ISREG(status.st_mode);
}

inline bool is_pipe_or_socket(const Status& status) {
  return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
}

using FileId = std::pair<dev_t, ino_t>;

inline FileId id_of(const Status& status) {
  return {status.st_dev, status.st_ino};
}

inline bool same_file(const Status& a, const Status& b) {
  return id_of(a) == id_of(b);
}

// An owned descriptor and the name that its errors carry. Calls that take an Event can wait for
// another process, and throw Error::Kind::cancelled once the event is set.
class File {
 public:
  // Written in one system call, as if joined.
  using Pieces = std::initializer_list<std::string_view>;

  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  // `flags` are open(2)'s; O_CLOEXEC is added.
  static File open(const std::string& path, int flags, mode_t mode = 0666);
  // Closed, with errno set, where open() would throw.
  static File try_open(const std::string& path, int flags, mode_t mode, std::string name);
  // A second descriptor for one that the process inherited. The two share their offset.
  static File duplicate(int descriptor, std::string name);

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  Status status() const;
  bool is_terminal() const;

  // One read, which waits for the first byte even on a non-blocking descriptor. 0 is the end.
  std::size_t read(std::span<char> into, const Event* stop = nullptr) const;
  // Fills `into`, unless the file ends first. A read that stops just at `likely_end` is taken to
  // have met the end, which saves asking again. Thread-safe.
  std::size_t read_at(std::span<char> into, std::uint64_t offset,
                      std::uint64_t likely_end = 0) const;
  // Whether read() would return at once.
  bool has_input() const;
  // Whether this is a pipe that nobody reads any more.
  bool is_abandoned() const;

  void write(Pieces pieces, const Event* stop = nullptr) const;
  // Thread-safe. Not for descriptors opened with O_APPEND, which ignore the offset.
  void write_at(Pieces pieces, std::uint64_t offset) const;

  std::uint64_t offset() const;
  void seek(std::uint64_t offset) const;
  void truncate(std::uint64_t size) const;
  // Sets disk space aside without changing the file's size. False if that cannot be done.
  bool try_reserve(std::uint64_t offset, std::uint64_t size) const;
  // Asks for a pipe to hold more, so that each side is woken less often.
  void try_widen_pipe() const;
  // An advisory lock, held until the file is closed. False only if somebody else has it: where the
  // file system has no locks, the work goes on without.
  bool try_lock() const;
  void sync() const;
  // Unlike the destructor, reports failure: close can be the first call to see a full disk.
  void close();

 private:
  void wait_for(short events, const Event* stop) const;
  void write_all(Pieces pieces, std::optional<std::uint64_t> offset, const Event* stop) const;

  int descriptor_ = -1;
  std::string name_;
};

}  // namespace linemill::os
