// Keeping a file open, or even a buffer, for each key would put a limit on the keys. So the records
// are gathered into runs, which are sorted by key and spilled to one file. At the end, each of a
// few lanes merges its share of every run, and writes each of its files once, from start to end.

#include "engine/sinks/key_sink.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "engine/sinks/field_values.hpp"
#include "engine/sinks/key_lane.hpp"
#include "engine/sinks/key_run.hpp"
#include "format/record_packer.hpp"
#include "format/record_schema.hpp"
#include "io/file_set.hpp"
#include "io/key_label.hpp"
#include "io/name_template.hpp"
#include "io/records/schema.hpp"
#include "io/staged_files.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"
#include "os/thread.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

struct Sizes {
  explicit Sizes(const Limits& limits)
      : lanes(std::clamp<std::size_t>(os::descriptor_limit() / 8, 1, std::min(limits.threads, 8U))),
        run(std::min<std::uint64_t>(4 * kMiB, limits.memory / 64)),
        write(std::min<std::uint64_t>(256 * kKiB, run)),
        merge(std::min<std::uint64_t>(16 * kMiB, limits.memory / 8) / lanes) {}

  // One fills while the others are spilled.
  static constexpr std::size_t kRuns = 3;

  std::size_t lanes;
  std::size_t run;
  std::size_t write;
  std::size_t merge;  // for each lane
};

// They stay in the text, as gaps between the records.
void skip_asides(Batch& batch) {
  const std::vector<std::uint32_t>& asides = batch.notes.aside_indexes;
  if (asides.empty()) return;
  auto next = asides.begin();
  batch.keep_if([&](std::size_t i) {
    const bool is_aside = next != asides.end() && *next == i;
    if (is_aside) ++next;
    return !is_aside;
  });
}

class KeySink final : public Sink {
 public:
  KeySink(const Job& job, const Packing& packing, Runtime& runtime, const Staging* staging)
      : runtime_(runtime),
        staging_(staging),
        sizes_(runtime.limits),
        field_(job.split_by, input_format(job)),
        names_(job.output, "--split-by"),
        force_(job.force),
        sync_(job.sync),
        spill_(job.output, sizes_.write, runtime.budget),
        gathering_(runtime.gate),
        keys_(runtime.budget),
        segments_(sizes_.lanes) {
    form_.packing = packing;
    for (const os::Status& input : statuses_of_files_read_by(job)) inputs_.insert(os::id_of(input));
    refuse_old_files();
    for (std::size_t i = 0; i < Sizes::kRuns; ++i) runs_.emplace_back(runtime.budget);
  }

  std::unique_ptr<Drain> drain() override { return std::make_unique<KeyDrain>(*this); }

  void seal() override {
    runs_.clear();
    if (keys_.size() == 0) return;
    keys_.drop_index();
    files_.emplace(
        keys_.size(), [this](std::size_t key) { return path_of(key); }, sync_, runtime_.budget,
        staging_);
    write_lanes();
    refuse_old_files();  // again, as another job may have written some meanwhile
    files_->seal();
  }

  void publish() override {
    if (files_) files_->publish();
  }

 private:
  struct SharedRun {
    explicit SharedRun(Budget& budget) : run(budget) {}
    std::mutex mutex;
    KeyRun run;
  };

  class KeyDrain final : public Drain {
   public:
    explicit KeyDrain(KeySink& sink) : sink_(sink), values_(sink.field_, sink.runtime_.budget) {}

    void write(Batch& batch) override {
      if (batch.ends_job() && !batch.ends_well()) return;
      const std::string_view text = batch.text();
      const bool ends_open = batch.ends_open();
      const bool ends_job = batch.ends_job();
      skip_asides(batch);
      values_.read(batch);
      const Lines records = batch.lines();

      auto turn = sink_.gathering_.enter(batch.ticket);
      if (!sink_.form_.binary && holds_binary_records(batch)) {
        sink_.form_.schema = file_schema(*batch.layout);
        sink_.form_.binary.emplace(records::parse_schema(sink_.form_.schema));
      }
      if (!batch.preamble.empty()) sink_.form_.preamble = batch.preamble;
      if (!batch.owed_ending.empty()) sink_.form_.ending = batch.owed_ending;
      const std::size_t number = sink_.full_runs_;
      SharedRun& shared = sink_.runs_[number % Sizes::kRuns];
      const std::lock_guard lock(shared.mutex);
      gather(text, records, shared.run);
      if (ends_open) shared.run.end_open(sink_.last_key_);
      if (shared.run.memory() < sink_.sizes_.run && !ends_job) return;
      ++sink_.full_runs_;
      const std::size_t keys = std::max<std::size_t>(sink_.keys_.size(), 1);
      turn.reset();
      sink_.spill(shared.run, number, keys - 1);
    }

   private:
    // A record takes along all up to the next one.
    void gather(std::string_view text, const Lines& records, KeyRun& run) {
      KeySet& keys = sink_.keys_;
      KeySet::Id key = sink_.last_key_;
      std::uint32_t start = 0;
      const auto hashes = values_.hashes();
      try {
        run.add(text, records.count + 2);
        keys.for_each_prefetched(hashes, [&](std::size_t i) {
          run.give(key, records.starts[i] - start);
          start = records.starts[i];
          key = keys.insert(values_[i], hashes[i]).id;
        });
      } catch (const Error& error) {
        fail("--split-by stopped after {} distinct keys: {}", keys.size(), error.what());
      }
      run.give(key, text.size() - start);
      sink_.last_key_ = key;
    }

    KeySink& sink_;
    FieldValues values_;
  };

  void spill(KeyRun& run, std::size_t number, KeySet::Id last_key) {
    std::vector<Spill::Segment> written(sizes_.lanes);
    run.spill(spill_, last_key, written);
    run.release_above(2 * sizes_.run);
    const std::lock_guard lock(listing_);
    for (std::size_t lane = 0; lane < sizes_.lanes; ++lane) {
      segments_[lane].resize(std::max(segments_[lane].size(), number + 1));
      segments_[lane][number] = written[lane];
    }
  }

  void write_lanes() {
    os::run_lanes(std::clamp<std::size_t>(keys_.size(), 1, sizes_.lanes),
                  [this](std::size_t lane) { aborting_on_failure([&] { write_lane(lane); }); });
    runtime_.throw_if_failed();
  }

  // The files of the keys that leave its number as their remainder.
  void write_lane(std::size_t lane) {
    spill_.reduce(segments_[lane], sizes_.merge, [this] { check_running(); });
    Spill::Merger merger(spill_, segments_[lane], sizes_.merge);
    KeyLane writer(form_, sizes_.write, runtime_);
    while (merger.chunk() != nullptr) {
      const KeySet::Id key = merger.chunk()->key;
      files_->write(key, replaces(key), [&](Destination& file) { writer.fill(file, merger); });
    }
  }

  // Abandoned comes only after an abort, and of those the first counts.
  void aborting_on_failure(const std::function<void()>& action) noexcept {
    try {
      action();
    } catch (...) {
      runtime_.abort(std::current_exception());
    }
  }

  void check_running() const {
    if (!runtime_.gate.admits(0)) throw Abandoned{};
  }

  std::string path_of(KeySet::Id key) const { return names_.path(label_of_key(keys_.key(key))); }

  bool replaces(KeySet::Id key) const { return force_ && check_old_file(path_of(key), inputs_); }

  void refuse_old_files() const {
    if (force_) return;
    names_.for_each_existing_label([&](std::string_view label) {
      const std::string path = names_.path(label);
      if (!is_key_label(label) || os::name_of(path).starts_with(".linemill-")) return;
      fail("{}: already exists, and would pass for new output; use --force to go on all the same",
           path);
    });
  }

  Runtime& runtime_;
  const Staging* const staging_;
  const Sizes sizes_;
  const SplitKey field_;
  const NameTemplate names_;
  const bool force_;
  const bool sync_;
  std::set<os::FileId> inputs_;
  Spill spill_;

  Turnstile gathering_;
  KeySet keys_;
  // Rows before the first record go with it, since its key is number 0.
  KeySet::Id last_key_ = 0;
  KeyFileForm form_;
  std::deque<SharedRun> runs_;
  std::size_t full_runs_ = 0;

  std::mutex listing_;
  std::vector<std::vector<Spill::Segment>> segments_;  // by lane, then by run

  std::optional<StagedFiles> files_;
};

}  // namespace

std::unique_ptr<Sink> make_key_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                    const Staging* staging) {
  return std::make_unique<KeySink>(job, packing, runtime, staging);
}

}  // namespace linemill
