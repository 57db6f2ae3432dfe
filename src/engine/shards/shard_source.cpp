#include "engine/shards/shard_source.hpp"

#include <fcntl.h>

#include "base/checksum.hpp"
#include "format/batch_wire.hpp"

namespace linemill {
namespace {

std::shared_ptr<const Layout> layout_of(const ShardSet& shards) {
  if (shards.layout.empty()) return nullptr;
  try {
    return BatchWire::unpack_layout(shards.layout);
  } catch (const BatchWire::Malformed&) {
    kShardSeal.fail_damaged(shards.members.back().path);
  }
}

class ShardSource final : public Source {
 public:
  ShardSource(const ShardSet& shards, const Job& job, const Course& course, Runtime& runtime)
      : shards_(shards),
        layout_(layout_of(shards)),
        collects_rejects_(!job.rejects.empty()),
        runtime_(runtime),
        next_(course.start.next),
        clock_(course),
        oversize_frames_(runtime.gate) {
    std::uint64_t total = 0;
    for (std::size_t i = next_.input; i < shards.members.size(); ++i) {
      total += shards.members[i].share.frames_size;
    }
    runtime.bytes_total = total - std::min(total, next_.offset);
  }

  std::unique_ptr<Feed> feed() override { return std::make_unique<ShardFeed>(*this); }

 private:
  struct Frame {
    const ShardSet::Member* shard = nullptr;  // null for the empty batch that ends the job
    std::shared_ptr<const os::File> file;
    FrameHeader header;
    std::optional<std::uint64_t> oversize_position;
  };

  class ShardFeed final : public Feed {
   public:
    explicit ShardFeed(ShardSource& source) : source_(source), room_(source.runtime_.budget) {}

    bool next(Batch& batch) override {
      if (oversize_turn_) room_.release();
      oversize_turn_.reset();
      Frame frame;
      if (!source_.claim(frame, batch)) return false;
      // As in the shards, long lines do not multiply by the number of workers.
      if (frame.oversize_position) {
        oversize_turn_ = source_.oversize_frames_.enter_at(*frame.oversize_position, batch.ticket);
      }
      source_.fill(frame, room_, batch);
      return true;
    }

   private:
    ShardSource& source_;
    Buffer<char> room_;
    Turnstile::Turn oversize_turn_{nullptr, {}};
  };

  bool claim(Frame& frame, Batch& batch) {
    const std::lock_guard lock(claiming_);
    if (has_ended_ || !runtime_.gate.admits(next_sequence_)) return false;
    batch.ticket.sequence = next_sequence_++;
    has_ended_ = true;  // unless all goes well
    const auto& members = shards_.members;
    while (next_.input < members.size() && next_.offset >= members[next_.input].share.frames_size) {
      next_ = {next_.input + 1, 0};
      file_.reset();
    }
    batch.last = next_.input >= members.size();
    if (batch.last) return true;

    frame.shard = &members[next_.input];
    if (!file_) file_ = open(*frame.shard);
    frame.file = file_;
    frame.header = read_header(frame.shard->share.frames_size);
    const std::uint64_t size = FrameHeader::kSize + frame.header.head_size + frame.header.bulk_size;
    if (size > runtime_.limits.oversize()) frame.oversize_position = oversize_count_++;
    batch.starts_input = next_.offset == 0;
    next_.offset += size;
    runtime_.bytes_read += size;
    if (clock_.take_if_due()) (batch.snapshot = std::make_shared<Snapshot>())->next = next_;
    has_ended_ = false;
    return true;
  }

  // A shard that ran twice may have been replaced since it was checked, by one with other frames.
  std::shared_ptr<const os::File> open(const ShardSet::Member& shard) const {
    auto file = std::make_shared<os::File>(os::File::open(shard.path, O_RDONLY));
    const Manifest now = Manifest::of(*file);
    if (now.job.digest != shards_.job.digest || now.job.inputs != shards_.job.inputs ||
        encode(now.share) != encode(shard.share)) {
      fail("{}: the shard was replaced during the merge; merge again", shard.path);
    }
    return file;
  }

  FrameHeader read_header(std::uint64_t frames_size) const {
    std::string bytes(FrameHeader::kSize, '\0');
    const std::uint64_t left = frames_size - next_.offset;
    if (left >= bytes.size() && file_->read_at(bytes, next_.offset) == bytes.size()) {
      const auto header = decode<FrameHeader>(bytes);
      if (header.offset == next_.offset && header.head_size <= left - bytes.size() &&
          header.bulk_size <= left - bytes.size() - header.head_size) {
        return header;
      }
    }
    kShardSeal.fail_damaged(file_->name());
  }

  void fill(const Frame& frame, Buffer<char>& room, Batch& batch) const {
    batch.collects_rejects = collects_rejects_;
    batch.set_eol(shards_.eol);
    if (frame.shard == nullptr) {
      batch.input_name = shards_.members.back().path;
      batch.layout = layout_;
      return;
    }
    batch.input_name = frame.shard->path;
    const FrameHeader& header = frame.header;
    const std::size_t size = header.head_size + header.bulk_size;
    const std::string_view bytes(room.reserve(size), size);
    try {
      if (frame.file->read_at({room.data(), size}, header.offset + FrameHeader::kSize) < size ||
          crc32c(bytes) != header.checksum) {
        throw BatchWire::Malformed{};
      }
      BatchWire::unpack_records(batch, layout_, bytes.substr(0, header.head_size),
                                bytes.substr(header.head_size));
    } catch (const BatchWire::Malformed&) {
      kShardSeal.fail_damaged(frame.shard->path);
    }
    for (BadRecord& bad : batch.notes.bad_records) {
      if (!collects_rejects_)
        fail_usage("bad records were set aside; give --rejects FILE for them");
      if (std::exchange(bad.counts_from_share, false)) bad.line += frame.shard->lines_above;
    }
  }

  const ShardSet& shards_;
  const std::shared_ptr<const Layout> layout_;
  const bool collects_rejects_;
  Runtime& runtime_;

  std::mutex claiming_;
  Place next_;
  std::shared_ptr<const os::File> file_;
  std::uint64_t next_sequence_ = 0;
  bool has_ended_ = false;
  SnapshotClock clock_;
  std::uint64_t oversize_count_ = 0;
  Turnstile oversize_frames_;
};

}  // namespace

std::unique_ptr<Source> make_shard_source(const ShardSet& shards, const Job& job,
                                          const Course& course, Runtime& runtime) {
  return std::make_unique<ShardSource>(shards, job, course, runtime);
}

}  // namespace linemill
