#include "engine/sinks/file_sink.hpp"

#include "engine/sinks/output_file.hpp"

namespace linemill {
namespace {

class FileSink final : public Sink {
 public:
  FileSink(const Job& job, const Packing& packing, Runtime& runtime, const Staging* staging,
           const OutputFile::State& state)
      : budget_(runtime.budget),
        packing_(packing),
        file_(job.output, job.sync, packing, runtime, staging, state.written),
        placing_(runtime.gate),
        bytes_(runtime.budget, state.packer) {
    if (!file_.destination.is_regular()) runtime.watch_output(file_.destination.file());
  }

  Saved save() override {
    return {encode(OutputFile::State{file_.writer.save(), bytes_.save()}), file_.duplicate()};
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

}  // namespace

std::unique_ptr<Sink> make_file_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                     const Staging* staging) {
  return std::make_unique<FileSink>(job, packing, runtime, staging,
                                    restored<OutputFile::State>(staging));
}

}  // namespace linemill
