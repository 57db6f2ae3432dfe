#include "engine/sinks.hpp"

#include "base/error.hpp"
#include "engine/sinks/in_place_sink.hpp"
#include "engine/sinks/key_sink.hpp"
#include "engine/sinks/output_file.hpp"
#include "engine/sinks/split_sink.hpp"
#include "format/record_packer.hpp"

namespace linemill {
namespace {

struct FileState {
  FileWriter::Written written;
  RecordPacker::State packer;
};
LINEMILL_RECORD(FileState, written, packer);

class FileSink final : public Sink {
 public:
  FileSink(const Job& job, const Packing& packing, Runtime& runtime, const Staging* staging,
           const FileState& state)
      : budget_(runtime.budget),
        packing_(packing),
        file_(job.output, job.sync, packing, runtime, staging, state.written),
        placing_(runtime.gate),
        bytes_(runtime.budget, state.packer) {
    if (!file_.destination.is_regular()) runtime.watch_output(file_.destination.file());
  }

  Saved save() override {
    return {encode(FileState{file_.writer.save(), bytes_.save()}), file_.duplicate()};
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<FileDrain>(*this); }

  // The file stays nameless, so that a kill while this process awaits the last word leaves nothing.
  void seal() override {
    if (AtomicFile* file = file_.destination.atomic()) file->complete();
  }

  void publish() override { file_.destination.commit(); }

 private:
  class FileDrain final : public Drain {
   public:
    explicit FileDrain(FileSink& sink)
        : sink_(sink),
          compressor_(Compressor::make(sink.packing_, sink.budget_)),
          work_(sink.budget_),
          room_(sink.budget_) {}

    void write(Batch& batch) override {
      using enum FileWriter::Then;
      const auto then = batch.ends_well() ? end : batch.stalled || batch.ends_job() ? flush : more;
      auto turn = sink_.placing_.enter(batch.ticket);
      const auto [ending, top, text] = sink_.bytes_.of(batch, room_);
      sink_.file_.writer.add({ending, top, text}, then, work_);
      turn.reset();
      sink_.file_.writer.complete(work_, compressor_.get(), batch.ticket);
      RecordPacker::release_if_large(room_);
    }

   private:
    FileSink& sink_;
    std::unique_ptr<Compressor> compressor_;
    FileWriter::Work work_;
    Buffer<char> room_;
  };

  Budget& budget_;
  const Packing packing_;
  OutputFile file_;
  Turnstile placing_;
  OutputBytes bytes_;
};

class MemorySink final : public Sink {
 public:
  MemorySink(std::string& result, Runtime& runtime)
      : result_(result), appending_(runtime.gate), bytes_(runtime.budget), room_(runtime.budget) {}

  std::unique_ptr<Drain> drain() override { return std::make_unique<MemoryDrain>(*this); }

 private:
  class MemoryDrain final : public Drain {
   public:
    explicit MemoryDrain(MemorySink& sink) : sink_(sink) {}

    void write(Batch& batch) override {
      const auto turn = sink_.appending_.enter(batch.ticket);
      for (const std::string_view piece : sink_.bytes_.of(batch, sink_.room_)) {
        sink_.result_ += piece;
      }
    }

   private:
    MemorySink& sink_;
  };

  std::string& result_;
  Turnstile appending_;
  OutputBytes bytes_;
  Buffer<char> room_;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const Job& job, Runtime& runtime, Staging* staging) {
  if (job.in_place) return make_in_place_sink(job, runtime, staging);
  const Compression compression = compression_named(job.output);
  if (job.level != 0 && compression == Compression::none) {
    fail_usage("--level needs an output whose name ends in .gz or .zst");
  }
  const Packing packing = Packing::of(compression, job.level, runtime.limits.memory);
  if (job.split != 0 || job.split_lines != 0) {
    if (!job.split_by.empty()) fail_usage("--split-by cannot go with --split or --split-lines");
    return make_split_sink(job, packing, runtime, staging);
  }
  if (!job.split_by.empty()) return make_key_sink(job, packing, runtime, staging);
  return std::make_unique<FileSink>(job, packing, runtime, staging, restored<FileState>(staging));
}

bool sink_can_be_saved(const Job& job) {
  return !job.in_place && job.split_by.empty();
}

std::unique_ptr<Sink> make_memory_sink(std::string& result, Runtime& runtime) {
  return std::make_unique<MemorySink>(result, runtime);
}

}  // namespace linemill
