#pragma once

#include <exception>
#include <linemill/records/schema.hpp>
#include <optional>

namespace linemill {

struct RecordWriterOptions {
  // Adds to the file, closed or not, and creates it if it is missing.
  bool append = false;
  // Makes flush() and close() wait until the records would survive a power loss.
  bool sync = false;
  // A block is the unit of damage and of splitting. A larger record gets one to itself.
  std::size_t block_bytes = std::size_t{256} << 10;
};

struct RecordReaderOptions {
  // Passes over damage and a cut tail, and lists them in losses(), instead of throwing.
  bool recover = false;
  // Reads only the blocks that start at these byte offsets or between them, `end` excluded. Ranges
  // that tile the file give each record, and each loss, exactly once.
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
};

// A stretch of a file that could not be read.
struct RecordLoss {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint64_t first_record = 0;        // counted from 0
  std::optional<std::uint64_t> records;  // unknown if nothing intact follows
  std::string message;                   // all of this and the cause, in one line
};

// What RecordWriter and RecordReader are made of: an inline cursor into a block, and a virtual call
// for the next block.
namespace records {

class Sink {
 public:
  virtual ~Sink() = default;

  // Room for one record, which the caller fills at once.
  char* claim(std::size_t size) {
    if (size > static_cast<std::size_t>(end_ - at_)) [[unlikely]] {
      make_room(size);
    }
    ++count_;
    at_ += size;
    return at_ - size;
  }
  virtual void flush() = 0;
  virtual void close() = 0;
  virtual const std::vector<RecordLoss>& losses() const = 0;

 protected:
  virtual void make_room(std::size_t size) = 0;

  char* at_ = nullptr;
  char* end_ = nullptr;
  std::uint64_t count_ = 0;  // of the records in the block
};

class Source {
 public:
  virtual ~Source() = default;

  // False at the end.
  virtual bool next_block() = 0;
  // For a record that does not decode: throws, or gives up the rest of its block.
  virtual void reject(const std::exception& why) = 0;
  virtual const std::vector<RecordLoss>& losses() const = 0;

  const char* at = nullptr;
  const char* end = nullptr;
  std::uint64_t left = 0;  // records in the block
  std::unique_ptr<Plan> plan;
};

std::unique_ptr<Sink> open_sink(const std::string& path, const Type& type,
                                const RecordWriterOptions& options);
// For a file that appears at close(), or never.
std::unique_ptr<Sink> open_atomic_sink(const std::string& path, const Type& type);
std::unique_ptr<Source> open_source(const std::string& path, const Type& type,
                                    const RecordReaderOptions& options);

[[noreturn]] void throw_not_one_record(const std::string& path, bool has_more);

}  // namespace records
}  // namespace linemill
