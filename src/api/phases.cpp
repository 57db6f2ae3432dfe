#include "api/phases.hpp"

#include <linemill/log.hpp>

#include "api/in_place.hpp"
#include "engine/resume/checkpointing_sink.hpp"
#include "engine/shards/shard_sink.hpp"
#include "engine/shards/shard_source.hpp"
#include "engine/sinks/choice.hpp"
#include "os/scratch.hpp"

namespace linemill {
namespace {

using enum Checkpoint::Phase;

class Resumption {
 public:
  Resumption(Pass pass, std::vector<std::string> inputs, const Checkpoint& checkpoint,
             const Control& control)
      : pass_(std::move(pass)),
        inputs_(std::move(inputs)),
        checkpoint_(checkpoint),
        control_(control),
        files_{checkpoint.path("files"), {}, {}},
        batches_{checkpoint.path("batches"), {}, {}} {
    if (!pass_.job.seed) pass_.job.seed = checkpoint.seed();
  }

  Stats run() {
    try {
      checkpoint_.require_same_job();
      const Checkpoint::State state = checkpoint_.load();
      // An edit in place that has taken its name has itself changed the input.
      const bool has_replaced_input =
          pass_.job.in_place && state.phase == publishing && staged_names().empty();
      if (!has_replaced_input) checkpoint_.require_same(inputs_);
      has_published_rejects_ = state.phase == publishing && !pass_.course.stores_batches;
      stats_.rejected = state.snapshot.account.value_or(Account{}).rejected;
      if (state.phase == working) work(state.snapshot);
      if (checkpoint_.load().phase == stored) write_stored_batches();
      publish(checkpoint_.load().obsolete);
      return stats_;
    } catch (const Error& error) {
      const bool has_progress = has_begun_ && checkpoint_.remove_if_unused();
      const bool has_new_rejects = has_published_rejects_ && !pass_.job.rejects.empty();
      const Error told = has_new_rejects ? after_new_rejects(error) : error;
      if (!has_progress) throw Error(told);
      throw Error(
          fmt::format("{} (the work so far is kept in {})", told.what(), checkpoint_.folder()),
          told.kind());
    } catch (...) {
      if (has_begun_) checkpoint_.remove_if_unused();
      throw;
    }
  }

 private:
  void work(const Snapshot& start) {
    has_begun_ = true;
    Pass pass = pass_;
    if (start.account) go_on_from(start, pass);
    pass.course.snapshot_interval = pass.job.checkpoint_interval;
    pass.kept_rejects = {checkpoint_.path("rejects"),
                         start.account.value_or(Account{}).rejects_size};
    os::make_folder(files_.folder, 0777);
    const bool stores = !sink_can_be_saved(pass.job);
    if (stores) store_batches(pass);
    Staging& staging = stores ? batches_ : files_;
    staging.saved = start.sink;
    // The state must never be on disk without the folders that it speaks of.
    os::sync_folder(os::folder_of(files_.folder));
    keep_checkpoints(pass, staging, stores ? stored : publishing);
    stats_ = run_pass(std::move(pass), control_);
    has_published_rejects_ = !stores && !pass_.course.stores_batches;
  }

  void go_on_from(const Snapshot& start, Pass& pass) const {
    if (start.account->rejected > 0 && pass.job.rejects.empty()) {
      checkpoint_.refuse("--rejects has been left out");
    }
    if (Place{inputs_.size(), 0} < start.next)
      Checkpoint::kSeal.fail_damaged(checkpoint_.path("state"));
    pass.course.start = start;
    pass.catch_up = nullptr;
    if (Log* log = control_.log) {
      LINEMILL_INFO(*log, "resuming at byte {} of input {}", start.next.offset,
                    start.next.input + 1);
    }
  }

  void store_batches(Pass& pass) {
    os::make_folder(batches_.folder, 0777);
    pass.course.stores_batches = true;
    pass.make_sink = [this](const Pass& own, Runtime& runtime, Staging* staging) {
      // What the real sink would refuse is refused now.
      pass_.make_sink(own, runtime, &files_);
      ShardOutput output;
      output.path = stored_batches();
      return make_shard_sink(std::move(output), runtime, staging);
    };
  }

  std::string stored_batches() const { return batches_.folder + "/all"; }

  void keep_checkpoints(Pass& pass, Staging& staging, Checkpoint::Phase next) const {
    pass.make_sink = [this, &staging, next, make = pass.make_sink](const Pass& own,
                                                                   Runtime& runtime, Staging*) {
      return make_checkpointing_sink(make(own, runtime, &staging), staging, checkpoint_, next,
                                     own.job.checkpoint_interval, runtime);
    };
  }

  void write_stored_batches() {
    for (const std::string& name : os::names_in(files_.folder))
      os::remove(files_.file_for(name).path);
    const ShardSet batches = ShardSet::of_file(stored_batches());
    Pass pass = pass_;
    pass.job.processes = {};
    pass.course = {};
    pass.runs_steps = false;
    pass.make_source = [&](const Pass& own, Runtime& runtime) {
      return make_shard_source(batches, own.job, own.course, runtime);
    };
    keep_checkpoints(pass, files_, publishing);
    Stats written = run_pass(std::move(pass), without_progress(control_));
    has_published_rejects_ = true;
    stats_.seconds += written.seconds;
    stats_.rejected = stats_.records_out = stats_.bytes_out = 0;
    written.records_in = written.bytes_in = 0;
    add_stats(stats_, written);
  }

  // The folder has gone if an earlier run was ended while it removed the checkpoint.
  std::vector<std::string> staged_names() const {
    return os::status_of(files_.folder) ? os::names_in(files_.folder) : std::vector<std::string>{};
  }

  void publish(const std::vector<std::string>& obsolete) const {
    const Job& job = pass_.job;
    const std::string output = os::follow_links(job.in_place ? inputs_.front() : job.output);
    const std::string folder = output.substr(0, output.rfind('/') + 1);
    const std::vector<std::string> names = staged_names();
    if (job.in_place && !names.empty()) checkpoint_.require_same(inputs_);
    std::size_t named = 0;
    try {
      for (; named < names.size(); ++named) {
        os::rename(files_.file_for(names[named]).path, folder + names[named]);
      }
      for (const std::string& name : obsolete) {
        if (os::status_of(folder + name)) os::remove(folder + name);
      }
      os::sync_folder(os::folder_of(output));
    } catch (const Error& error) {
      fail("{}; {}; run the same command again to finish", error.what(),
           named == names.size()
               ? "the new output is complete and in place"
               : fmt::format("the files from {} on are as they were, and those before it are new",
                             folder + names[named]));
    }
  }

  Pass pass_;
  const std::vector<std::string> inputs_;
  const Checkpoint& checkpoint_;
  const Control& control_;
  Staging files_;
  Staging batches_;
  bool has_begun_ = false;
  bool has_published_rejects_ = false;
  Stats stats_;
};

}  // namespace

Stats finish_job(Pass pass, const std::vector<std::string>& inputs, const Checkpoint& checkpoint,
                 const Control& control) {
  return Resumption(std::move(pass), inputs, checkpoint, control).run();
}

}  // namespace linemill
