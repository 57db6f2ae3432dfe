#include "api/resume.hpp"

#include <linemill/log.hpp>

#include "base/checksum.hpp"
#include "engine/in_place.hpp"
#include "engine/line_source.hpp"
#include "engine/resume/checkpointing_sink.hpp"
#include "engine/shards/shard_sink.hpp"
#include "engine/shards/shard_source.hpp"
#include "engine/sinks.hpp"
#include "io/input.hpp"
#include "os/machine.hpp"
#include "os/scratch.hpp"

namespace linemill {
namespace {

using enum Checkpoint::Phase;

// Takes one job through the phases of its checkpoint, from whichever it is in.
//
// A sink that cannot save its state gets its batches only once all are there: until then they are
// stored as a shard would store them. A crash after that repeats writing, but no step.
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
      const Checkpoint::State state = checkpoint_.load();
      // An edit in place that has taken its name has itself changed the input.
      const bool has_replaced_input =
          pass_.job.in_place && state.phase == publishing && os::names_in(files_.folder).empty();
      if (!has_replaced_input) checkpoint_.require_same(inputs_);
      has_published_rejects_ = state.phase == publishing && !pass_.course.stores_batches;
      if (state.phase == working) work(state.snapshot);
      if (checkpoint_.load().phase == stored) write_stored_batches();
      publish(checkpoint_.load().obsolete);
      return stats_;
    } catch (const Error& error) {
      if (has_begun_) checkpoint_.remove_if_unused();
      if (has_published_rejects_ && !pass_.job.rejects.empty()) throw after_new_rejects(error);
      throw;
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

  void publish(const std::vector<std::string>& obsolete) const {
    const Job& job = pass_.job;
    const std::string output = os::follow_links(job.in_place ? inputs_.front() : job.output);
    const std::string folder = output.substr(0, output.rfind('/') + 1);
    const std::vector<std::string> names = os::names_in(files_.folder);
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

Checkpoint::Owner owner_for(std::string digest, const std::vector<std::string>& inputs) {
  return {std::move(digest), stamps_of(inputs), os::random_number()};
}

// An edit must not be made twice. So an outer checkpoint counts the files that are done, and holds
// an ordinary one for the file at hand, which goes only once that file has been counted.
Stats edit_resumably(Job job, const std::string& digest, const Control& control) {
  const std::vector<EditedFile> files = files_to_edit(job);
  const std::string folder = Checkpoint::folder_for(files.front().real_path);
  const auto device_of = [](const std::string& path) {
    return os::status_of(os::folder_of(path)).value_or(os::Status{}).st_dev;
  };
  std::string names;
  std::uint64_t total = 0;
  for (const EditedFile& file : files) {
    if (device_of(file.real_path) != device_of(folder)) {
      fail_usage("{}: with --resume, the files to edit must be on one file system", file.path);
    }
    encode(file.path, names);
    total += file.size;
  }

  const Checkpoint outer(folder, {digest + linemill::digest(names), {}, 0});
  std::string inner_folder;
  Stats stats;
  try {
    Checkpoint::State state = outer.load();
    std::uint64_t before = 0;
    for (std::uint64_t i = 0; i < files.size(); before += files[i++].size) {
      if (i < state.snapshot.next.input) continue;
      Control own = without_progress(control);
      if (control.progress) {
        own.progress = [&](const Progress& now) {
          control.progress({before + now.bytes_read, total, stats.seconds + now.seconds});
        };
      }
      job.inputs = {files[i].path};
      inner_folder = outer.path(fmt::format("file-{}", i + 1));
      const Checkpoint inner(inner_folder, owner_for(digest, job.inputs));
      const Stats one = Resumption(Pass::over_files(job), job.inputs, inner, own).run();
      add_stats(stats, one);
      stats.seconds += one.seconds;
      state.snapshot.next.input = i + 1;
      outer.save(state);
      inner.remove();
    }
  } catch (...) {
    if (!inner_folder.empty() && !os::status_of(inner_folder)) outer.remove_if_unused();
    throw;
  }
  outer.remove();
  return stats;
}

void require_file(const std::string& output) {
  const std::string path = os::follow_links(output);
  const auto status = os::status_of(path);
  if (output.empty() || output == "-" || os::descriptor_named(path) ||
      (status && !os::is_regular(*status))) {
    fail_usage("--resume needs -o FILE: what went to a pipe or a device cannot be taken back");
  }
}

}  // namespace

void require_resumable(const Job& job) {
  for (const Step& step : job.steps) {
    const StepKind* const kind = kind_of(step);
    if (kind != nullptr ? kind->needs == StepKind::Needs::their_keys : step.in_order) {
      fail_usage("--resume cannot go with {}{}, which keeps its state in memory",
                 kind != nullptr ? "--" : "the ordered step ",
                 step.name.substr(0, step.name.find(' ')));
    }
  }
  if (job.in_place) return;
  for (const Input& input : inputs_of(job)) {
    if (!input.is_at_hand()) {
      fail_usage("{}: --resume needs a file; a pipe cannot be read a second time", input.name);
    }
  }
  require_file(job.output);
}

Stats run_resumably(Pass pass, const std::vector<std::string>& inputs, const std::string& digest,
                    const Control& control) {
  const Checkpoint checkpoint(Checkpoint::folder_for(pass.job.output), owner_for(digest, inputs));
  Stats stats = Resumption(std::move(pass), inputs, checkpoint, control).run();
  checkpoint.remove();
  return stats;
}

Stats run_resumably(const Job& given, const Control& control) {
  require_resumable(given);
  Job job = with_lists_read(given, control);
  job.sync = true;
  const std::string digest = digest_of_steps(job) + digest_of_output(job);
  if (job.in_place) return edit_resumably(std::move(job), digest, control);
  if (job.inputs.empty()) job.inputs = {"-"};
  return run_resumably(Pass::over_files(job), job.inputs, digest, control);
}

}  // namespace linemill
