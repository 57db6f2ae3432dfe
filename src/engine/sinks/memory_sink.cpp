#include "engine/sinks/memory_sink.hpp"

#include "format/record_packer.hpp"

namespace linemill {
namespace {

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

std::unique_ptr<Sink> make_memory_sink(std::string& result, Runtime& runtime) {
  return std::make_unique<MemorySink>(result, runtime);
}

}  // namespace linemill
