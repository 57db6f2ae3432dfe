#include "engine/line_source.hpp"

#include <mutex>

#include "base/error.hpp"
#include "format/line_framer.hpp"
#include "io/destination.hpp"

namespace linemill {
namespace {

class LineSource final : public Source {
 public:
  LineSource(std::vector<Input> inputs, const Job& job, Runtime& runtime)
      : inputs_(std::move(inputs)),
        encoding_(job.encoding),
        runtime_(runtime),
        framing_(runtime.gate),
        framer_(job, runtime.limits.oversize(), runtime.gate, runtime.budget) {}

  std::unique_ptr<Feed> feed() override { return std::make_unique<LineFeed>(*this); }

 private:
  class LineFeed final : public Feed {
   public:
    explicit LineFeed(LineSource& source) : source_(source), chunk_(source.runtime_.budget) {}

    bool next(Batch& batch) override {
      if (oversize_turn_) chunk_.buffer.release();
      oversize_turn_.reset();
      if (!source_.claim(chunk_, batch, reader_)) return false;
      if (!chunk_.filled) reader_->fill(chunk_);
      {
        const auto turn = source_.framing_.enter(batch.ticket);
        oversize_turn_ = source_.framer_.frame(chunk_, batch);
        batch_end_ = chunk_.end_offset - source_.framer_.carried();
        if (!chunk_.damage.empty()) {
          batch.stop_at({static_cast<std::uint32_t>(batch.original_size()), chunk_.damage, {}});
        }
        if (batch.stop()) source_.runtime_.close_after(batch.ticket.sequence);
      }
      source_.framer_.check_lengths(batch);
      return true;
    }

    void ended_early(const Batch& batch) override {
      const std::size_t used = batch.original_prefix(*batch.original_used()).size();
      // Once this lock has been ours, no later chunk is being claimed, and none will be.
      const std::lock_guard lock(source_.claiming_);
      reader_->leave_at(batch_end_ - batch.original().size() + used);
    }

   private:
    LineSource& source_;
    Chunk chunk_;
    std::shared_ptr<Reader> reader_;
    std::uint64_t batch_end_ = 0;  // as an offset in the input
    Turnstile::Turn oversize_turn_{nullptr, {}};
  };

  bool claim(Chunk& chunk, Batch& batch, std::shared_ptr<Reader>& reader) {
    WorkClock& clock = batch.ticket.clock;
    clock.enter(Phase::waiting);
    const std::lock_guard lock(claiming_);
    clock.enter(Phase::reading);
    if (current_ == inputs_.size() || !runtime_.gate.admits(next_sequence_)) return false;
    batch.ticket.sequence = next_sequence_++;
    clock.begin_turn();
    try {
      claim_from_current_input(chunk, batch, reader);
    } catch (...) {
      current_ = inputs_.size();
      clock.end_turn();
      throw;
    }
    clock.end_turn();
    return true;
  }

  void claim_from_current_input(Chunk& chunk, Batch& batch, std::shared_ptr<Reader>& reader) {
    batch.input_name = inputs_[current_].name;
    batch.starts_input = reader_ == nullptr;
    if (batch.starts_input) {
      OpenInput open = open_input(inputs_[current_], runtime_.read_context(), chunk, encoding_);
      reader_ = std::move(open.reader);
      if (open.has_mark && current_ == 0) batch.preamble = kByteOrderMark;
    } else {
      reader_->claim(chunk);
    }
    reader = reader_;
    batch.stalled = chunk.stalled;
    if (!chunk.last) return;
    reader_.reset();
    batch.last = ++current_ == inputs_.size();
    batch.stalled = !batch.last && !inputs_[current_].is_at_hand();
  }

  const std::vector<Input> inputs_;
  const std::string encoding_;
  Runtime& runtime_;

  // A lock and not a turnstile: whichever worker is free first may take the next chunk.
  std::mutex claiming_;
  std::size_t current_ = 0;
  std::shared_ptr<Reader> reader_;
  std::uint64_t next_sequence_ = 0;

  Turnstile framing_;
  LineFramer framer_;
};

std::optional<std::uint64_t> total_size(const std::vector<Input>& inputs) {
  std::uint64_t total = 0;
  for (const Input& input : inputs) {
    const auto size = input.size();
    if (!size) return std::nullopt;
    total += *size;
  }
  return total;
}

}  // namespace

std::vector<Input> inputs_of(const Job& job) {
  std::vector<Input> inputs;
  inputs.reserve(job.inputs.size());
  for (const std::string& path : job.inputs) inputs.push_back(Input::of_path(path));
  if (inputs.empty()) inputs.push_back(Input::of_path("-"));

  const auto output = destination_status(job.output);
  // A terminal or a socket is rightly both read and written.
  if (!output || S_ISCHR(output->st_mode) || S_ISSOCK(output->st_mode)) return inputs;
  for (const Input& input : inputs) {
    if (os::same_file(input.status, *output)) {
      fail_usage("{}: this input is also the output; write to another file", input.name);
    }
  }
  return inputs;
}

std::unique_ptr<Source> make_line_source(std::vector<Input> inputs, const Job& job,
                                         Runtime& runtime) {
  check_encoding(job.encoding);
  if (const auto total = total_size(inputs)) runtime.bytes_total = *total;
  return std::make_unique<LineSource>(std::move(inputs), job, runtime);
}

}  // namespace linemill
