#include "engine/shards/shard_sink.hpp"

#include "base/checksum.hpp"
#include "engine/sinks/output_file.hpp"
#include "format/batch_wire.hpp"

namespace linemill {
namespace {

class ShardSink final : public Sink {
 public:
  ShardSink(ShardOutput output, Runtime& runtime, const Staging* staging)
      : output_(std::move(output)),
        budget_(runtime.budget),
        placing_(runtime.gate),
        file_(output_.path, output_.sync, {}, runtime, staging, saved_file(staging)),
        size_(saved_file(staging).size) {
    AtomicFile* const file = file_.destination.atomic();
    if (file == nullptr) fail("{}: is no regular file", output_.path);
    if (output_.is_private) file->make_private();
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<ShardDrain>(*this); }

  Saved save() override { return {encode(file_.writer.save()), file_.duplicate()}; }

  void seal() override {
    output_.manifest.share.frames_size = size_;
    const std::string trailer = output_.manifest.trailer();
    FileWriter::Work work(budget_);
    Ticket ticket;
    file_.writer.add({trailer}, FileWriter::Then::end, work);
    file_.writer.complete(work, nullptr, ticket);
    if (output_.check) output_.check();
    file_.destination.atomic()->complete();
  }

  void publish() override { file_.destination.commit(); }

 private:
  class ShardDrain final : public Drain {
   public:
    explicit ShardDrain(ShardSink& sink) : sink_(sink), work_(sink.budget_) {}

    void write(Batch& batch) override {
      const Notes& notes = batch.notes;
      const bool is_empty = batch.size() == 0 && notes.asides.empty() &&
                            notes.bad_records.empty() && notes.sightings.empty();
      std::string head;
      const auto [text, stops, ending_sizes] = BatchWire::pack_records(batch, head);
      FrameHeader header{0, head.size(), 0, crc32c(head)};
      for (const std::string_view piece : {text, stops, ending_sizes}) {
        header.bulk_size += piece.size();
        header.checksum = crc32c(piece, header.checksum);
      }

      auto turn = sink_.placing_.enter(batch.ticket);
      sink_.note_end(batch);
      if (is_empty) return;
      header.offset = sink_.size_;
      sink_.size_ += FrameHeader::kSize + header.head_size + header.bulk_size;
      head.insert(0, encode(header));
      FileWriter& writer = sink_.file_.writer;
      // Only the last piece is written outside the turn.
      if (stops.empty()) {
        writer.add({head, text}, FileWriter::Then::more, work_);
      } else {
        writer.add({head, text, stops, ending_sizes}, FileWriter::Then::more, work_);
      }
      turn.reset();
      writer.complete(work_, nullptr, batch.ticket);
    }

   private:
    ShardSink& sink_;
    FileWriter::Work work_;
  };

  static FileWriter::Written saved_file(const Staging* staging) {
    return restored<FileWriter::Written>(staging);
  }

  // A result in pieces has its snapshot on the first.
  void note_end(const Batch& batch) {
    Manifest& manifest = output_.manifest;
    if (batch.snapshot) manifest.share.lines = batch.snapshot->account->lines;
    if (batch.snapshot) manifest.share.rejected = batch.snapshot->account->rejected;
    if (!batch.ends_job()) return;
    if (batch.layout) manifest.layout = BatchWire::pack_layout(*batch.layout);
    manifest.eol = batch.eol();
  }

  ShardOutput output_;
  Budget& budget_;
  Turnstile placing_;
  OutputFile file_;
  std::uint64_t size_;
};

}  // namespace

std::unique_ptr<Sink> make_shard_sink(ShardOutput output, Runtime& runtime,
                                      const Staging* staging) {
  return std::make_unique<ShardSink>(std::move(output), runtime, staging);
}

}  // namespace linemill
