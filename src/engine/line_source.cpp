#include "engine/line_source.hpp"

#include "base/error.hpp"
#include "base/relay.hpp"
#include "engine/input_framer.hpp"
#include "format/original_records.hpp"
#include "io/destination.hpp"
#include "io/read_ahead.hpp"
#include "os/thread.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

// A chunk, and what only its claim could tell of it.
struct Claim {
  explicit Claim(Budget& budget) : chunk(budget) {}

  void describe(Batch& batch) const {
    batch.ticket.sequence = sequence;
    batch.input_name = input_name;
    batch.starts_input = starts_input;
    batch.last = last;
    batch.stalled = stalled;
  }

  Chunk chunk;
  std::shared_ptr<Reader> reader;
  InputFramer::Arrival arrival;
  std::uint64_t sequence = 0;
  std::string_view input_name;
  bool starts_input = false;
  bool last = false;
  bool stalled = false;
};

class LineSource final : public Source {
 public:
  LineSource(std::vector<Input> inputs, const Job& job, const Course& course, Runtime& runtime)
      : inputs_(std::move(inputs)),
        from_(course.start.next),
        to_(course.end.value_or(Place{inputs_.size(), 0})),
        format_(job.format),
        collects_rejects_(!job.rejects.empty()),
        runtime_(runtime),
        ahead_(std::span(inputs_).first(std::min(to_.input + 1, inputs_.size())),
               runtime.read_context(), job.encoding, runtime.limits.threads),
        framing_(runtime.gate),
        framer_(job, course, inputs_.size(), runtime) {
    if (const auto total = total_size()) runtime.bytes_total = *total;
  }

  std::unique_ptr<Feed> feed() override { return std::make_unique<LineFeed>(*this); }

 private:
  class LineFeed final : public Feed {
   public:
    explicit LineFeed(LineSource& source)
        : source_(source), claim_(source.runtime_.budget), room_(source.runtime_.budget) {}

    bool next(Batch& batch) override {
      Chunk& chunk = claim_.chunk;
      InputFramer::Arrival& arrival = claim_.arrival;
      if (oversize_turn_) {
        chunk.buffer.release();
        room_.text.release();
      }
      oversize_turn_.reset();
      if (claim_.starts_input) source_.ahead_.read_after(arrival.input, chunk);
      if (!source_.claim(claim_, batch)) return false;
      if (!chunk.filled) claim_.reader->fill(chunk);
      batch.collects_rejects = source_.collects_rejects_;
      InputFramer& framer = source_.framer_;
      framer.prepare(chunk, arrival);
      {
        const auto turn = source_.framing_.enter(batch.ticket);
        oversize_turn_ = framer.frame(chunk, arrival, batch);
        batch_end_ = chunk.end_offset - framer.carried();
        if (batch.ends_job()) source_.runtime_.close_after(batch.ticket.sequence);
      }
      framer.finish(batch, arrival, room_);
      if (arrival.is_records && oversize_turn_) chunk.buffer.release();
      return true;
    }

    void ended_early(const Batch& batch) override {
      // No reader could go on from the middle of a record file.
      if (claim_.arrival.is_records) return;
      OriginalRecords records(batch);
      records.skip_to(*batch.original_used());
      // Once this lock has been ours, no later chunk is being claimed, and none will be.
      const auto hold = source_.claiming_.enter(nullptr);
      claim_.reader->leave_at(batch_end_ - batch.original().size() + records.offset());
    }

   private:
    LineSource& source_;
    Claim claim_;
    BlockFramer::Room room_;
    std::uint64_t batch_end_ = 0;  // as an offset in the input
    Turnstile::Turn oversize_turn_{nullptr, {}};
  };

  bool claim(Claim& claim, Batch& batch) {
    WorkClock& clock = batch.ticket.clock;
    clock.enter(Phase::waiting);
    const auto hold = claiming_.enter(&claim);
    clock.enter(Phase::reading);
    for (bool is_needed = hold != nullptr; is_needed;) {
      if (has_ended() || !runtime_.gate.admits(next_sequence_)) return false;
      const auto start = WorkClock::Clock::now();
      claim_next(claim, batch);
      is_needed =
          WorkClock::Clock::now() - start > Relay<Claim>::kBrief && claiming_.hand_over(claim);
    }
    claim.describe(batch);
    return true;
  }

  // A failure is never handed over: it becomes this batch's.
  void claim_next(Claim& claim, Batch& batch) {
    claim.sequence = next_sequence_++;
    claim.starts_input = claim.last = claim.stalled = false;
    batch.ticket.clock.begin_turn();
    try {
      pass_over_earlier_text();
      claim_from_current_input(claim);
    } catch (...) {
      gave_last_ = true;
      claim.describe(batch);
      batch.ticket.clock.end_turn();
      throw;
    }
    batch.ticket.clock.end_turn();
  }

  bool has_ended() const {
    return gave_last_ || (reader_ && claimed_.input == to_.input && !(claimed_ < to_) &&
                          framer_.is_past_top_of(claimed_.input));
  }

  void pass_over_earlier_text() {
    if (claimed_.input < from_.input && framer_.has_layout()) {
      reader_.reset();
      claimed_ = {from_.input, 0};
    }
    if (reader_ && claimed_.input == from_.input && framer_.is_past_top_of(from_.input)) {
      runtime_.bytes_total -= reader_->skip_to(from_.offset);
    }
  }

  void claim_from_current_input(Claim& claim) {
    Chunk& chunk = claim.chunk;
    InputFramer::Arrival& arrival = claim.arrival = {};
    arrival.input = claimed_.input;
    arrival.is_records = reads_records_;
    if (!reader_ && !(claimed_ < to_)) {
      chunk.prepare(0);
      arrival.has_chunk = false;
      gave_last_ = claim.last = chunk.filled = true;
      return;
    }
    const Input& input = inputs_[claimed_.input];
    claim.input_name = input.name;
    claim.starts_input = reader_ == nullptr;
    if (claim.starts_input) {
      OpenInput open = ahead_.open(claimed_.input, chunk);
      check_kind(open.is_records);
      reader_ = std::move(open.reader);
      arrival.is_records = open.is_records;
      arrival.has_mark = open.has_mark;
      arrival.is_last_input = claimed_.input + 1 == inputs_.size();
    } else {
      reader_->claim(chunk);
    }
    claim.reader = reader_;
    claim.stalled = chunk.stalled;
    claimed_.offset = chunk.end_offset;
    if (!chunk.last) return;
    reader_.reset();
    claimed_ = {claimed_.input + 1, 0};
    gave_last_ = claim.last = !(claimed_ < to_);
    claim.stalled = !claim.last && !inputs_[claimed_.input].is_at_hand();
  }

  // As stored. What lies before the course in its first input goes once it has been passed over.
  std::optional<std::uint64_t> total_size() const {
    std::uint64_t total = to_.offset;
    for (std::size_t i = from_.input; i < to_.input; ++i) {
      const auto size = inputs_[i].size();
      if (!size) return std::nullopt;
      total += *size;
    }
    return total;
  }

  void check_kind(bool is_records) {
    const Input& input = inputs_[claimed_.input];
    // Read as lines, a record file that has lost its first bytes would give no error.
    if (!is_records && (format_ ? format_ : format_of_path(input.path)) == Format::records) {
      fail("{}: is no record file, or its start is damaged; --plain reads it as text", input.name);
    }
    if (claimed_.input == 0) reads_records_ = is_records;
    if (is_records == reads_records_) return;
    fail_usage("{} is a record file and {} is not; convert one with --to",
               is_records ? input.name : inputs_[0].name,
               is_records ? inputs_[0].name : input.name);
  }

  const std::vector<Input> inputs_;
  const Place from_;
  const Place to_;
  const std::optional<Format> format_;
  const bool collects_rejects_;
  Runtime& runtime_;
  ReadAhead ahead_;

  // A lock and not a turnstile: whichever worker is free first may take the next chunk.
  Relay<Claim> claiming_;
  Place claimed_;
  bool gave_last_ = false;
  std::shared_ptr<Reader> reader_;
  std::uint64_t next_sequence_ = 0;
  bool reads_records_ = false;  // constant once the first chunk has been claimed

  Turnstile framing_;
  InputFramer framer_;
};

}  // namespace

std::vector<Input> inputs_of(const Job& job) {
  // Looking at a small file takes a fifth as long as searching it.
  constexpr std::size_t kLeastForALane = 500;
  std::vector<Input> inputs(job.inputs.size());
  const std::size_t lanes =
      std::clamp<std::size_t>(inputs.size() / kLeastForALane, 1, Limits::of(job).threads);
  os::run_lanes(lanes, [&](std::size_t lane) {
    const std::size_t end = inputs.size() * (lane + 1) / lanes;
    for (std::size_t i = inputs.size() * lane / lanes; i < end; ++i) {
      inputs[i] = Input::of_path(job.inputs[i]);
    }
  });
  if (inputs.empty()) inputs.push_back(Input::of_path("-"));

  const auto output = destination_status(job.output);
  // A terminal or a socket is rightly both read and written.
  if (!output || S_ISCHR(output->st_mode) || S_ISSOCK(output->st_mode)) return inputs;
  for (const Input& input : inputs) {
    if (os::same_file(input.status, *output)) {
      fail_usage("{}: this input is also the output; write to another file, or use --in-place",
                 input.name);
    }
  }
  return inputs;
}

std::unique_ptr<Source> make_line_source(std::vector<Input> inputs, const Job& job,
                                         const Course& course, Runtime& runtime) {
  check_encoding(job.encoding);
  return std::make_unique<LineSource>(std::move(inputs), job, course, runtime);
}

}  // namespace linemill
