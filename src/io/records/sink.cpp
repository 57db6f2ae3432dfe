#include <fcntl.h>

#include <algorithm>

#include "base/buffer.hpp"
#include "base/error.hpp"
#include "io/destination.hpp"
#include "io/records/append_point.hpp"
#include "io/records/schema.hpp"
#include "os/paths.hpp"

namespace linemill::records {
namespace {

// Two writers would overwrite each other's blocks, or one would replace the file under the other.
os::File open_locked(const std::string& path) {
  os::File file = os::File::open(path, O_RDWR | O_CREAT);
  const auto named = file.try_lock() ? os::status_of(path) : std::nullopt;
  if (!named || !os::same_file(*named, file.status())) fail("{}: another writer has it open", path);
  return file;
}

class FileSink final : public Sink {
 public:
  FileSink(const std::string& path, const Type& type, const RecordWriterOptions& options,
           bool is_atomic)
      : path_(path), options_(options) {
    const std::string schema = serialise_schema(type);
    if (!is_atomic && names_plain_file(path)) file_ = open_locked(path);
    if (options.append) {
      if (!file_.is_open()) fail_usage("{}: only a regular file can be appended to", path);
      if (go_to_append_point(schema)) return;
    } else if (!file_.is_open() || file_.status().st_size > 0) {
      destination_.emplace(path, options.sync);
    }
    const FileHeader header = new_file_header(schema);
    put({view_of(seal(header)), schema}, 0);
    next_ = first_block(header);
  }

  // Keeps what it can of a file that will be left unfinished.
  ~FileSink() override {
    try {
      if (state_ == State::open && !destination_) write_block();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the missing end mark is the report
    }
  }

  void flush() override {
    guarded([&] {
      write_block();
      if (!destination_) make_durable();
    });
  }

  void close() override {
    if (state_ == State::closed) return;
    guarded([&] {
      write_block();
      put({view_of(seal(next_))}, next_.offset);
      if (destination_) {
        destination_->commit();
      } else {
        make_durable();
      }
      file_.close();
    });
    state_ = State::closed;
  }

  const std::vector<RecordLoss>& losses() const override { return losses_; }

 private:
  enum class State { open, failed, closed };

  // After a failure, nothing more is written: an end mark would vouch for a file with a hole.
  void guarded(const auto& action) {
    if (state_ == State::closed) fail_usage("{}: the writer is closed", path_);
    if (state_ == State::failed) fail("{}: an earlier write failed", path_);
    state_ = State::failed;
    end_ = at_;
    action();
    state_ = State::open;
  }

  void make_room(std::size_t size) override {
    guarded([&] {
      write_block();
      const std::size_t room = std::max(size, options_.block_bytes);
      at_ = buffer_.reserve(room);
      end_ = at_ + room;
    });
  }

  bool go_to_append_point(const std::string& schema) {
    AppendPoint found = find_append_point(file_, schema);
    losses_ = std::move(found.losses);
    next_ = found.next.value_or(BlockHeader{});
    // The end mark goes too. Left in place, it would make a later cut there look like the end.
    file_.truncate(next_.offset);
    return found.next.has_value();
  }

  void write_block() {
    if (count_ == 0) return;
    const std::string_view payload(buffer_.data(), at_);
    next_.records = std::exchange(count_, 0);
    next_.payload_size = payload.size();
    next_.payload_checksum = crc32c(payload);
    put({view_of(seal(next_)), payload}, next_.offset);
    next_ = block_after(next_);
  }

  void put(os::File::Pieces pieces, std::uint64_t offset) {
    if (destination_) return destination_->append(pieces);
    file_.write_at(pieces, offset);
  }

  void make_durable() {
    if (!options_.sync) return;
    file_.sync();
    if (!is_name_durable_) os::sync_folder(os::folder_of(os::follow_links(path_)));
    is_name_durable_ = true;
  }

  std::string path_;
  RecordWriterOptions options_;
  os::File file_;  // holds the lock, and is written in place unless there is a destination
  std::optional<Destination> destination_;
  bool is_name_durable_ = false;

  Budget budget_{UINT64_MAX};
  Buffer<char> buffer_{budget_};
  BlockHeader next_;  // between blocks, it is the end mark
  State state_ = State::open;
  std::vector<RecordLoss> losses_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const std::string& path, const Type& type,
                                const RecordWriterOptions& options) {
  if (options.block_bytes > (std::size_t{1} << 30)) fail_usage("block_bytes is more than 1 GiB");
  return std::make_unique<FileSink>(path, type, options, false);
}

std::unique_ptr<Sink> open_atomic_sink(const std::string& path, const Type& type) {
  return std::make_unique<FileSink>(path, type, RecordWriterOptions{.block_bytes = 0}, true);
}

}  // namespace linemill::records
