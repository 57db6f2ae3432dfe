#include "cli/slurm/run.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <linemill/linemill.hpp>
#include <linemill/log.hpp>
#include <thread>

#include "api/in_place.hpp"
#include "api/job_log.hpp"
#include "api/pass.hpp"
#include "cli/slurm/folder.hpp"
#include "cli/slurm/queue.hpp"
#include "engine/shards/shard_folder.hpp"

namespace linemill::cli::slurm {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr unsigned kWrongCommand = 2;
constexpr unsigned kKilledBySignal = 128;
// So many failures of squeue in a row are more than a busy moment.
constexpr unsigned kPatience = 3;

class Run {
 public:
  Run(const Command& command, const Tasks& tasks, const Control& control, ProgressBar& bar)
      : job_(command.job),
        limit_(command.slurm_limit),
        tasks_(tasks),
        control_(control),
        bar_(bar),
        folder_(tasks),
        queue_(folder_.job_name(), command) {
    for (const Stamp& input : stamps_of(job_.inputs)) input_size_ += input.size;
  }

  Stats finish() {
    try {
      if (!follow_earlier_jobs()) submit_and_follow();
      const Stats stats = with_shards_counted(merged());
      folder_.remove();
      return stats;
    } catch (const Error& error) {
      if (owns_jobs_ && !is_idle_) cancel();
      // Nobody will come back for the rest of the output.
      const bool is_over = error.kind() == Error::Kind::closed_pipe;
      const bool keeps = !is_over && folder_.holds_work();
      if (!keeps && is_idle_) folder_.remove();
      if (!keeps || error.kind() != Error::Kind::failed) throw;
      fail("{}; finished shards wait in {} for the command to be run again", error.what(),
           tasks_.folder);
    }
  }

 private:
  // Those of a submitter that was killed keep their work and their place in the queue. Returns
  // whether they have done the whole job.
  bool follow_earlier_jobs() {
    is_idle_ = !folder_.has_had_jobs();
    look_at_first();
    if (is_idle_) return false;
    const bool is_same = folder_.is_of_same_job();
    const auto goes_on = [](const Entry& each) {
      return !each.has_ended() && each.state != "COMPLETING";
    };
    if (!is_same && std::ranges::any_of(entries_, goes_on)) {
      fail(
          "{}: the Slurm jobs of another command, or of other inputs, still write here; wait for "
          "them, or run scancel --name {}",
          tasks_.folder, queue_.name());
    }
    owns_jobs_ = true;
    note("waiting for the jobs of an earlier run");
    follow();
    return is_same && folder_.report_of(kMerge).status == 0U;
  }

  void submit_and_follow() {
    const std::vector<unsigned> missing = folder_.prepare(without_progress(control_));
    if (missing.empty() && tasks_.merges_here) return;
    submit(missing);
    follow();
    require_success(missing);
    if (tasks_.merges_here) return;
    const Report report = folder_.report_of(kMerge);
    if (report.status != 0U) throw failure_of(kMerge, report, "");
  }

  void submit(const std::vector<unsigned>& missing) {
    // An sbatch that fails, or is interrupted, may have submitted all the same.
    owns_jobs_ = true;
    is_idle_ = false;
    Words merge_options;
    if (!missing.empty()) {
      array_ = submit_array(missing);
      merge_options = {"--dependency=afterok:" + array_, "--kill-on-invalid-dep=yes"};
    }
    if (tasks_.merges_here) return;
    throw_if_cancelled(control_);
    merge_ = queue_.submit(merge_options, folder_.script_for_merge());
    note(fmt::format("submitted the merge as job {}", merge_));
  }

  std::string submit_array(const std::vector<unsigned>& shards) {
    try {
      const std::string ranges = as_ranges(shards);
      std::string number =
          queue_.submit({"--array=" + ranges + limit_}, folder_.script_for_shards());
      note(fmt::format("submitted shards {} as job {}", ranges, number));
      return number;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("job array spec") == std::string_view::npos) throw;
      fail("{}; --slurm N must be less than the cluster's MaxArraySize", error.what());
    }
  }

  // Until none of the jobs is left.
  void follow() {
    const Clock::time_point since = Clock::now();
    const unsigned finished_before = folder_.finished_shards();
    for (unsigned failures = 0;;) {
      try {
        look();
        failures = 0;
      } catch (const Error& error) {
        throw_if_cancelled(control_);
        if (++failures == kPatience) warn(fmt::format("{}; still trying", error.what()));
      }
      // After squeue, so that a shard which has left the queue is seen here.
      const unsigned finished = folder_.finished_shards();
      if (is_idle_) return;
      warn_if_stuck();
      const bool shards_have_ended = std::ranges::all_of(
          entries_, [](const Entry& each) { return each.shard == kMerge || each.has_ended(); });
      // Slurm drops a merge that can never start, but only when it next looks at it.
      if (failures == 0 && shards_have_ended && finished < tasks_.count) try_to_cancel();
      // The controller serves a whole site. This pace adds at most a fifth to the wait.
      const auto pause = std::clamp<Clock::duration>((Clock::now() - since) / 5, 200ms, 20s);
      wait(pause, [&] { draw(finished_before, finished, seconds_since(since)); });
    }
  }

  void warn_if_stuck() {
    const auto stuck = std::ranges::find_if(entries_, &Entry::is_stuck);
    if (stuck == entries_.end() || std::exchange(has_warned_, true)) return;
    warn(fmt::format("Slurm job {} cannot start: {}; check --threads, --memory and --sbatch",
                     stuck->job, printable(stuck->reason)));
  }

  void look() {
    entries_ = queue_.entries();
    is_idle_ = std::ranges::all_of(entries_, &Entry::has_ended);
  }

  // Once squeue has answered here, any later failure of it is taken to pass.
  void look_at_first() {
    for (unsigned tries = 1;; ++tries) {
      try {
        return look();
      } catch (const Error&) {
        if (tries == kPatience) throw;
      }
      wait(tries * 200ms, [] {});
    }
  }

  void wait(Clock::duration time, const std::function<void()>& meanwhile) const {
    for (const auto end = Clock::now() + time; Clock::now() < end;) {
      throw_if_cancelled(control_);
      meanwhile();
      std::this_thread::sleep_for(100ms);
    }
  }

  // Waits a little, so that as a rule no task outlives this process.
  void cancel() {
    if (!try_to_cancel()) {
      return warn(
          fmt::format("jobs may be left in the queue; run scancel --name {}", queue_.name()));
    }
    try {
      for (auto pause = 100ms; look(), !is_idle_ && pause < 2s; pause *= 2) {
        std::this_thread::sleep_for(pause);
      }
    } catch (const Error& error) {
      note(error.what());
    }
  }

  bool try_to_cancel() const {
    try {
      queue_.cancel();
      note("cancelled the jobs that were left");
      return true;
    } catch (const Error& error) {
      note(error.what());
      return false;
    }
  }

  // The earliest shard's error is the earliest in the input.
  void require_success(std::vector<unsigned> shards) const {
    std::erase_if(shards, [&](unsigned each) { return folder_.report_of(each).status == 0U; });
    if (shards.empty()) return;
    const std::string others =
        shards.size() > 1 ? fmt::format("; {} shards failed in all", shards.size()) : "";
    throw failure_of(shards.front(), folder_.report_of(shards.front()), others);
  }

  Error failure_of(unsigned task, const Report& report, std::string_view more) const {
    if (report.status == kWrongCommand) return Error(report.message, Error::Kind::usage);
    const std::string name =
        task == kMerge ? "the merge" : fmt::format("shard {} of {}", task, tasks_.count);
    const bool has_message = report.status && !report.message.empty();
    return Error(
        fmt::format("{}: {}{}", name, has_message ? report.message : fate_of(task, report), more));
  }

  // For a task that could not say what went wrong.
  std::string fate_of(unsigned task, const Report& report) const {
    const std::string& job = task == kMerge ? merge_ : array_;
    const auto entry = std::ranges::find_if(
        entries_, [&](const Entry& each) { return each.job == job && each.shard == task; });
    std::string text = "Slurm job " + (task == kMerge ? job : fmt::format("{}_{}", job, task));
    const bool is_known = entry != entries_.end();
    text += is_known ? " ended as " + entry->state : " ended without a result";
    if (is_known && !entry->nodes.empty()) text += " on " + entry->nodes;
    if (report.status > kKilledBySignal) {
      text += fmt::format(", by signal {}", *report.status - kKilledBySignal);
    }
    if (!report.has_started && is_known && entry->state == "FAILED") {
      text += fmt::format("; check that the node can write to {}, and to any --output of sbatch",
                          tasks_.folder);
    }
    return text;
  }

  Stats merged() const {
    if (!tasks_.merges_here) return folder_.report_of(kMerge).stats;
    bar_.clear();
    Job options = parse_words(tasks_.merge).job;
    options.inputs.clear();
    Control unwatched;
    unwatched.cancel = control_.cancel;
    try {
      return merge(tasks_.folder, options, unwatched);
    } catch (const Error& error) {
      folder_.drop_damaged_shard(error.what());
      throw;
    }
  }

  // What went in is for the shards to tell, and what came out for the merge.
  Stats with_shards_counted(Stats merge_stats) const {
    Stats sum;
    for (unsigned shard = 1; shard <= tasks_.count; ++shard) {
      add_stats(sum, folder_.report_of(shard).stats);
    }
    sum.records_out = sum.bytes_out = sum.rejected = 0;
    merge_stats.records_in = 0;
    add_stats(sum, merge_stats);
    // Each shard has also read the input's first block.
    sum.bytes_in = input_size_;
    sum.seconds = seconds_since(start_);
    sum.rejects_file = job_.rejects;
    return sum;
  }

  // The rate and the time left are those of the shards that this run has waited for.
  void draw(unsigned finished_before, unsigned finished, double seconds) const {
    const std::uint64_t each = input_size_ / tasks_.count;
    finished_before = std::min(finished_before, finished);
    bar_.draw(
        {each * (finished - finished_before), each * (tasks_.count - finished_before), seconds},
        describe(finished));
  }

  std::string describe(unsigned finished) const {
    const auto running = std::ranges::count(entries_, "RUNNING", &Entry::state);
    const auto failed = std::ranges::count_if(entries_, [&](const Entry& each) {
      return each.job == array_ && each.has_ended() && each.state != "COMPLETED";
    });
    std::string text = fmt::format("{}/{} shards", finished, tasks_.count);
    if (failed > 0) text += fmt::format(", {} failed", failed);
    if (running > 0) {
      return text + (finished == tasks_.count ? ", merging" : fmt::format(", {} running", running));
    }
    for (const Entry& each : entries_) {
      if (each.state != "PENDING" || (each.shard == kMerge) != (finished == tasks_.count)) continue;
      return text + (each.reason == "None" ? ", queued" : ", queued: " + printable(each.reason));
    }
    return text;
  }

  static double seconds_since(Clock::time_point time) {
    return std::chrono::duration<double>(Clock::now() - time).count();
  }

  void note(std::string_view text) const {
    if (control_.log != nullptr) LINEMILL_INFO(*control_.log, "{}", text);
  }

  // For what cannot wait until the end.
  void warn(const std::string& text) const {
    bar_.clear();
    std::fprintf(stderr, "linemill: warning: %s\n", text.c_str());
  }

  const Job& job_;
  const std::string& limit_;
  const Tasks& tasks_;
  const Control& control_;
  ProgressBar& bar_;
  const Folder folder_;
  Queue queue_;
  const Clock::time_point start_ = Clock::now();
  std::uint64_t input_size_ = 0;

  std::string array_;  // the numbers of the jobs that this run has submitted
  std::string merge_;
  std::vector<Entry> entries_;  // as last seen
  bool is_idle_ = false;        // whether the folder is known to have no job left
  bool owns_jobs_ = false;      // whether they are ours to cancel
  bool has_warned_ = false;
};

}  // namespace

Stats run(const Command& command, const Control& control, ProgressBar& bar) {
  // If it came ignored, the exit status of sbatch would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  return logging(command.job, control, [&] {
    const Tasks tasks = Tasks::of(command, control);
    return Run(command, tasks, control, bar).finish();
  });
}

}  // namespace linemill::cli::slurm
