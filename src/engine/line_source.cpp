#include "engine/line_source.hpp"

#include <mutex>

#include "base/error.hpp"
#include "format/block_framer.hpp"
#include "format/original_records.hpp"
#include "io/destination.hpp"
#include "table/formats.hpp"
#include "table/record_framer.hpp"

namespace linemill {
namespace {

class LineSource final : public Source {
 public:
  LineSource(std::vector<Input> inputs, const Job& job, Runtime& runtime)
      : inputs_(std::move(inputs)),
        encoding_(job.encoding),
        format_(job.format),
        collects_rejects_(!job.rejects.empty()),
        checks_for_commas_(reads_fields(job)),
        runtime_(runtime),
        framing_(runtime.gate),
        framer_(job, runtime.limits.oversize(), runtime.gate, runtime.budget),
        blocks_(job, runtime.limits.oversize(), runtime.gate, runtime.budget) {}

  std::unique_ptr<Feed> feed() override { return std::make_unique<LineFeed>(*this); }

 private:
  class LineFeed final : public Feed {
   public:
    explicit LineFeed(LineSource& source)
        : source_(source), chunk_(source.runtime_.budget), room_(source.runtime_.budget) {}

    bool next(Batch& batch) override {
      if (oversize_turn_) {
        chunk_.buffer.release();
        room_.text.release();
      }
      oversize_turn_.reset();
      RecordFramer::Arrival arrival;
      if (!source_.claim(chunk_, batch, reader_, arrival)) return false;
      if (!chunk_.filled) reader_->fill(chunk_);
      batch.collects_rejects = source_.collects_rejects_;
      const bool is_records = source_.reads_records_;
      if (!is_records) source_.framer_.prepare(chunk_, arrival);
      {
        const auto turn = source_.framing_.enter(batch.ticket);
        oversize_turn_ = is_records ? source_.blocks_.frame(chunk_, batch)
                                    : source_.framer_.frame(chunk_, arrival, batch);
        if (source_.checks_for_commas_) source_.check_for_commas(batch);
        batch_end_ = chunk_.end_offset - source_.framer_.carried();
        if (!chunk_.damage.empty()) {
          batch.stop_at({static_cast<std::uint32_t>(batch.original_size()), chunk_.damage, {}});
        }
        if (batch.stop()) source_.runtime_.close_after(batch.ticket.sequence);
      }
      if (is_records) {
        source_.blocks_.finish(batch, room_);
        if (oversize_turn_) chunk_.buffer.release();
      } else {
        source_.framer_.finish(batch);
      }
      return true;
    }

    void ended_early(const Batch& batch) override {
      // No reader could go on from the middle of a record file.
      if (source_.reads_records_) return;
      OriginalRecords records(batch);
      records.skip_to(*batch.original_used());
      // Once this lock has been ours, no later chunk is being claimed, and none will be.
      const std::lock_guard lock(source_.claiming_);
      reader_->leave_at(batch_end_ - batch.original().size() + records.offset());
    }

   private:
    LineSource& source_;
    Chunk chunk_;
    BlockFramer::Room room_;
    std::shared_ptr<Reader> reader_;
    std::uint64_t batch_end_ = 0;  // as an offset in the input
    Turnstile::Turn oversize_turn_{nullptr, {}};
  };

  // A CSV file that is read as plain text gives no error, only fields that are not the ones meant.
  void check_for_commas(const Batch& batch) {
    if (!batch.layout || (!batch.layout->has_header() && batch.original().empty())) return;
    checks_for_commas_ = false;
    const Layout& layout = *batch.layout;
    if (layout.format != Format::plain || !layout.separator.empty()) return;
    const std::string_view line = layout.has_header() ? std::string_view(layout.top.back().content)
                                                      : OriginalRecords(batch).content();
    if (line.find(',') == std::string_view::npos ||
        line.find_first_of(" \t") != std::string_view::npos)
      return;
    runtime_.warn(fmt::format(
        "{}: the first line has commas and no blanks; if it is CSV, use --csv", batch.input_name));
  }

  bool claim(Chunk& chunk, Batch& batch, std::shared_ptr<Reader>& reader,
             RecordFramer::Arrival& arrival) {
    WorkClock& clock = batch.ticket.clock;
    clock.enter(Phase::waiting);
    const std::lock_guard lock(claiming_);
    clock.enter(Phase::reading);
    if (current_ == inputs_.size() || !runtime_.gate.admits(next_sequence_)) return false;
    batch.ticket.sequence = next_sequence_++;
    clock.begin_turn();
    try {
      claim_from_current_input(chunk, batch, reader, arrival);
    } catch (...) {
      current_ = inputs_.size();
      clock.end_turn();
      throw;
    }
    clock.end_turn();
    return true;
  }

  void claim_from_current_input(Chunk& chunk, Batch& batch, std::shared_ptr<Reader>& reader,
                                RecordFramer::Arrival& arrival) {
    batch.input_name = inputs_[current_].name;
    batch.starts_input = reader_ == nullptr;
    if (batch.starts_input) {
      OpenInput open = open_input(inputs_[current_], runtime_.read_context(), chunk, encoding_);
      check_kind(open.is_records);
      reader_ = std::move(open.reader);
      arrival.has_mark = open.has_mark;
      arrival.is_last_input = current_ + 1 == inputs_.size();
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

  void check_kind(bool is_records) {
    const Input& input = inputs_[current_];
    // Read as lines, a record file that has lost its first bytes would give no error.
    if (!is_records && (format_ ? format_ : format_of_path(input.path)) == Format::records) {
      fail("{}: is no record file, or its start is damaged; --plain reads it as text", input.name);
    }
    if (current_ == 0) reads_records_ = is_records;
    if (is_records == reads_records_) return;
    fail_usage("{} is a record file and {} is not; convert one with --to",
               is_records ? input.name : inputs_[0].name,
               is_records ? inputs_[0].name : input.name);
  }

  const std::vector<Input> inputs_;
  const std::string encoding_;
  const std::optional<Format> format_;
  const bool collects_rejects_;
  bool checks_for_commas_;
  Runtime& runtime_;

  // A lock and not a turnstile: whichever worker is free first may take the next chunk.
  std::mutex claiming_;
  std::size_t current_ = 0;
  std::shared_ptr<Reader> reader_;
  std::uint64_t next_sequence_ = 0;
  bool reads_records_ = false;  // constant once the first chunk has been claimed

  Turnstile framing_;
  RecordFramer framer_;
  BlockFramer blocks_;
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
      fail_usage("{}: this input is also the output; write to another file, or use --in-place",
                 input.name);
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
