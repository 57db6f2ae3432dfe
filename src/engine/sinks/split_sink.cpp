#include "engine/sinks/split_sink.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "engine/sinks/output_file.hpp"
#include "engine/sinks/part_cutter.hpp"
#include "format/record_packer.hpp"
#include "io/file_set.hpp"
#include "io/name_template.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

using Then = FileWriter::Then;

std::string label_of(std::uint64_t number) {
  return fmt::format("{:05}", number);
}

// Only names that a run could have written. A number of more than five digits counts only if the
// numbering gets there, since --force must not remove part-20260131.
std::vector<std::string> existing_parts(const NameTemplate& names) {
  constexpr std::uint64_t kLastOfFiveDigits = 99'999;
  std::vector<std::uint64_t> numbers;
  names.for_each_existing_label([&](std::string_view label) {
    const std::uint64_t number = parse_count(label).value_or(0);
    if (number != 0 && label == label_of(number)) numbers.push_back(number);
  });
  std::ranges::sort(numbers);
  std::vector<std::string> paths;
  std::uint64_t previous = 0;
  for (const std::uint64_t number : numbers) {
    if (number > kLastOfFiveDigits && number != previous + 1) break;
    paths.push_back(names.path(label_of(previous = number)));
  }
  return paths;
}

bool may_have_asides(const Job& job) {
  return !job.comment.empty() || input_format(job) != Format::plain;
}

struct SplitState {
  PartCutter::State cutter;
  std::uint64_t parts;
  std::optional<OutputFile::State> open_part;
};
LINEMILL_RECORD(SplitState, cutter, parts, open_part);

class SplitSink final : public Sink {
 public:
  SplitSink(const Job& job, const Packing& packing, Runtime& runtime, Staging* staging,
            const SplitState& state)
      : runtime_(runtime),
        staging_(staging),
        packing_(packing),
        names_(job.output, job.split != 0 ? "--split" : "--split-lines"),
        force_(job.force),
        files_(runtime.budget),
        usual_size_(job.split != 0 ? job.split : std::numeric_limits<std::uint64_t>::max()),
        cutting_(runtime.gate),
        cutter_(job.split, job.split_lines, may_have_asides(job), runtime.budget, state.cutter),
        parts_(state.parts) {
    inputs_ = statuses_of_files_read_by(job);
    find_old_parts();
    // Old parts give way only to ones that are safely on disk.
    sync_ = job.sync || !old_parts_.empty();
    if (staging != nullptr) keep_only_saved_parts();
    if (state.open_part) open_part_ = std::make_shared<Part>(*this, parts_, *state.open_part);
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<SplitDrain>(*this); }

  // The parts that have ended are synced already.
  Saved save() override {
    SplitState state{cutter_.save(), parts_, std::nullopt};
    if (!open_part_) return {encode(state), {}};
    Part& part = *open_part_;
    state.open_part = {part.writer.save(),
                       part.packer ? part.packer->save() : RecordPacker::State{}};
    return {encode(state), part.duplicate()};
  }

  void seal() override {
    find_old_parts();  // again, as another job may have written some meanwhile
    files_.seal();
  }

  void publish() override {
    if (staging_ == nullptr) return files_.publish(std::move(old_parts_));
    for (const std::string& path : old_parts_) {
      if (!os::status_of(staging_->file_for(path).path))
        staging_->obsolete.push_back(os::name_of(path));
    }
  }

 private:
  struct Part : OutputFile {
    Part(const SplitSink& sink, std::uint64_t number, const OutputFile::State& state = {})
        : OutputFile(sink.names_.path(label_of(number)), sink.sync_, sink.packing_, sink.runtime_,
                     sink.staging_, state.written) {
      if (destination.atomic() == nullptr)
        fail("{}: is no regular file", destination.file().name());
      destination.atomic()->reserve_at_most(sink.usual_size_ / 64 * 63);
      if (const std::string_view schema = sink.cutter_.schema(); !schema.empty()) {
        packer.emplace(schema, sink.runtime_.budget, state.packer);
      }
    }

    std::optional<RecordPacker> packer;
    // One for each add() that is not yet complete, and one until the part has ended.
    std::atomic<unsigned> unfinished = 1;
  };

  struct Work {
    explicit Work(Budget& budget) : writing(budget), packed(budget) {}

    FileWriter::Work writing;
    Buffer<char> packed;
  };

  // A batch may end the part that it found open, hold any number of whole parts, and leave one
  // open. Only the first and the last need the turn; the worker writes the rest on its own.
  class SplitDrain final : public Drain {
   public:
    explicit SplitDrain(SplitSink& sink)
        : sink_(sink),
          compressor_(Compressor::make(sink.packing_, sink.runtime_.budget)),
          cuts_(sink.runtime_.budget),
          head_work_(sink.runtime_.budget),
          tail_work_(sink.runtime_.budget) {}

    void write(Batch& batch) override {
      auto turn = sink_.cutting_.enter(batch.ticket);
      if (batch.ends_job() && !batch.ends_well()) return;
      sink_.cutter_.cut(batch, cuts_);
      std::span<const PartCutter::Cut> cuts(cuts_.list.data(), cuts_.count);
      const std::shared_ptr<Part> head = continue_part(cuts, batch.ends_job());
      std::uint64_t number = sink_.parts_;
      sink_.parts_ += cuts.size();
      const std::shared_ptr<Part> tail = batch.ends_job() ? nullptr : leave_part_open(cuts);
      turn.reset();

      if (head) complete(*head, head_work_, batch.ticket);
      if (tail) complete(*tail, tail_work_, batch.ticket);
      for (const PartCutter::Cut& cut : cuts) {
        if (!sink_.runtime_.gate.admits(batch.ticket.sequence)) throw Abandoned{};
        Part part(sink_, ++number);
        add(part, cut, Then::end, head_work_);
        complete(part, head_work_, batch.ticket);
      }
    }

   private:
    std::shared_ptr<Part> continue_part(std::span<const PartCutter::Cut>& cuts, bool ends_job) {
      std::shared_ptr<Part> part = sink_.open_part_;
      if (!part) return part;
      PartCutter::Cut first{};
      if (!cuts.empty() && !cuts.front().starts_part) {
        first = cuts.front();
        cuts = cuts.subspan(1);
      }
      const bool ends = ends_job || !cuts.empty();
      add(*part, first, ends ? Then::end : Then::more, head_work_);
      if (ends) sink_.open_part_.reset();
      return part;
    }

    std::shared_ptr<Part> leave_part_open(std::span<const PartCutter::Cut>& cuts) {
      if (cuts.empty()) return nullptr;
      sink_.open_part_ = std::make_shared<Part>(sink_, sink_.parts_);
      add(*sink_.open_part_, cuts.back(), Then::more, tail_work_);
      cuts = cuts.first(cuts.size() - 1);
      return sink_.open_part_;
    }

    void add(Part& part, const PartCutter::Cut& cut, Then then, Work& work) const {
      if (then != Then::end) ++part.unfinished;
      if (part.packer) {
        const auto next = then == Then::end ? RecordPacker::Then::end : RecordPacker::Then::more;
        return part.writer.add({part.packer->pack(cut.records, next, work.packed)}, then,
                               work.writing);
      }
      part.writer.add({cut.starts_part ? sink_.cutter_.preamble() : "", cut.held, cut.text}, then,
                      work.writing);
    }

    void complete(Part& part, Work& work, Ticket& ticket) {
      part.writer.complete(work.writing, compressor_.get(), ticket);
      RecordPacker::release_if_large(work.packed);
      if (--part.unfinished > 0) return;
      sink_.usual_size_ = part.destination.file().status().st_size;
      if (sink_.staging_ != nullptr) return part.destination.commit();
      sink_.files_.add(part.destination.release());
    }

    SplitSink& sink_;
    std::unique_ptr<Compressor> compressor_;
    PartCutter::Cuts cuts_;
    Work head_work_;
    Work tail_work_;
  };

  void keep_only_saved_parts() const {
    const NameTemplate staged(staging_->file_for(names_.path("{}")).path, "");
    std::uint64_t found = 0;
    std::vector<std::string> later;
    staged.for_each_existing_label([&](std::string_view label) {
      if (parse_count(label) > parts_) return later.push_back(staged.path(label));
      ++found;
    });
    for (const std::string& path : later) os::remove(path);
    if (found == parts_) return;
    fail("{}: some parts are missing; remove the checkpoint to start afresh", staging_->folder);
  }

  void find_old_parts() {
    old_parts_ = existing_parts(names_);
    check_old_files(old_parts_, force_, inputs_);
  }

  Runtime& runtime_;
  Staging* const staging_;
  const Packing packing_;
  const NameTemplate names_;
  const bool force_;
  bool sync_ = false;
  std::vector<os::Status> inputs_;
  std::vector<std::string> old_parts_;
  FileSet files_;
  std::atomic<std::uint64_t> usual_size_;  // on disk: SIZE, and then that of the latest part

  Turnstile cutting_;
  PartCutter cutter_;
  std::uint64_t parts_;
  std::shared_ptr<Part> open_part_;
};

}  // namespace

std::unique_ptr<Sink> make_split_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                      Staging* staging) {
  return std::make_unique<SplitSink>(job, packing, runtime, staging, restored<SplitState>(staging));
}

}  // namespace linemill
