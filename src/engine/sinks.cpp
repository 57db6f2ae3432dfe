#include "engine/sinks.hpp"

#include "io/destination.hpp"
#include "io/ordered_writer.hpp"

namespace linemill {
namespace {

class FileSink final : public Sink {
 public:
  FileSink(const Job& job, Runtime& runtime)
      : budget_(runtime.budget),
        destination_(job.output, job.sync, &runtime.aborted),
        placing_(runtime.gate),
        writer_(destination_, runtime.budget) {
    if (!destination_.is_regular()) runtime.watch_output(destination_.file());
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<FileDrain>(*this); }

  void seal() override {
    if (destination_.atomic() != nullptr) destination_.atomic()->seal();
  }

  void publish() override { destination_.commit(); }

 private:
  class FileDrain final : public Drain {
   public:
    explicit FileDrain(FileSink& sink) : sink_(sink), scratch_(sink.budget_) {}

    void write(Batch& batch) override {
      OrderedWriter& writer = sink_.writer_;
      auto turn = sink_.placing_.enter(batch.ticket);
      writer.perform(writer.place(batch.owed_ending, false, scratch_));
      writer.perform(writer.place(batch.preamble, false, scratch_));
      const auto placed = writer.place(batch.text(), batch.stalled || batch.ends_job(), scratch_);
      turn.reset();
      writer.perform(placed);
    }

   private:
    FileSink& sink_;
    Buffer<char> scratch_;
  };

  Budget& budget_;
  Destination destination_;
  Turnstile placing_;
  OrderedWriter writer_;
};

class MemorySink final : public Sink {
 public:
  MemorySink(std::string& result, Gate& gate) : result_(result), appending_(gate) {}

  std::unique_ptr<Drain> drain() override { return std::make_unique<MemoryDrain>(*this); }

 private:
  class MemoryDrain final : public Drain {
   public:
    explicit MemoryDrain(MemorySink& sink) : sink_(sink) {}

    void write(Batch& batch) override {
      const auto turn = sink_.appending_.enter(batch.ticket);
      sink_.result_.append(batch.owed_ending).append(batch.preamble).append(batch.text());
    }

   private:
    MemorySink& sink_;
  };

  std::string& result_;
  Turnstile appending_;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const Job& job, Runtime& runtime) {
  return std::make_unique<FileSink>(job, runtime);
}

std::unique_ptr<Sink> make_memory_sink(std::string& result, Runtime& runtime) {
  return std::make_unique<MemorySink>(result, runtime.gate);
}

}  // namespace linemill
