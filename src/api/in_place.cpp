#include "api/in_place.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "engine/attendant.hpp"
#include "engine/pipeline.hpp"
#include "engine/resume/checkpoint.hpp"
#include "io/atomic_file.hpp"
#include "io/input.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"
#include "os/thread.hpp"

namespace linemill {
namespace {

using RunOne = std::function<Stats(const Job&, const Control&)>;

void check_options(const Job& job) {
  if (job.inputs.empty()) fail_usage("--in-place needs a FILE to edit");
  if (job.output != "-") fail_usage("--in-place writes each FILE itself, so it takes no -o");
  if (job.split != 0 || job.split_lines != 0 || !job.split_by.empty())
    fail_usage("--in-place cannot split a file");
  for (const Step& step : job.steps) {
    if (kind_of(step) == nullptr || kind_of(step)->in_merge == nullptr) continue;
    fail_usage("--in-place would replace each file with the result of --{}", step.name);
  }
  if (job.to) fail_usage("--in-place keeps each file's format, so it takes no --to");
  if (!job.rejects.empty() && job.inputs.size() > 1) {
    fail_usage("--in-place runs a job for each FILE, so with --rejects it takes only one");
  }
  check_encoding(job.encoding);
}

// The files that a run with --resume has finished would be edited a second time.
void require_no_checkpoint(const EditedFile& file) {
  const std::string folder = Checkpoint::folder_for(file.real_path);
  if (!os::status_of(folder)) return;
  fail(
      "{}: a run with --resume is unfinished, and may have edited some files; finish it, or remove "
      "this folder",
      folder);
}

// Every message names the option that mends it, whichever layer has worded it.
bool lacked_memory(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    return std::string_view(error.what()).find("--memory") != std::string_view::npos;
  } catch (...) {
    return false;
  }
}

class Editor {
 public:
  Editor(const Job& job, const RunOne& run_one)
      : run_one_(run_one),
        targets_(files_to_edit(job)),
        limits_(Limits::of(job)),
        preparing_(job.text, limits_),
        model_(job) {
    for (const EditedFile& target : targets_) {
      require_no_checkpoint(target);
      bytes_total_ += target.size;
      const bool small = target.size <= kSmallFile;
      (small ? small_ : large_).push_back(&target);
    }
  }

  Stats run(const Control& control) {
    log_ = control.log;
    const os::Event done;
    std::thread leader = os::start_thread([&] {
      guarded(nullptr, [&] {
        prepare_steps();
        model_.inputs.clear();
        edit_small_files();
        edit(large_, next_large_, model_);
      });
      for (const auto& each : folders_) guarded(nullptr, [&] { sync_name(each.second); });
      done.set();
    });
    const std::exception_ptr interruption = watch(control, done);
    leader.join();
    if (interruption) std::rethrow_exception(interruption);
    throw_first_failure();
    stats_.seconds = progress().seconds;
    stats_.peak_memory = std::max(stats_.peak_memory, os::peak_memory());
    return stats_;
  }

 private:
  static constexpr std::size_t kSmallFile = kMiB;

  // A wrong step is reported once, and a step's FILE is read once: it may be a pipe, or be edited.
  void prepare_steps() {
    read_lists(model_.steps, model_, preparing_.read_context());
    for (const Step& step : planned_steps(model_, preparing_.read_context())) {
      make_stage(step, preparing_.stage_context());
    }
  }

  // A small file's time goes into waiting for its sync, and the file system serves many waiting
  // syncs with one commit. So they are edited in more lanes than there are CPUs.
  std::size_t lane_count() const {
    constexpr std::size_t kMostLanes = 32;
    constexpr std::size_t kLaneMemory = 128 * kMiB;
    constexpr std::size_t kLaneDescriptors = 16;
    if (std::ranges::any_of(model_.steps, &Step::in_order)) return 1;
    // A child would inherit whatever locks the other lanes hold when it is forked.
    if (model_.processes.reader_writer || model_.processes.processors > 0) return 1;
    return std::min({kMostLanes, small_.size(), limits_.memory / kLaneMemory,
                     os::descriptor_limit() / kLaneDescriptors});
  }

  void edit_small_files() {
    const std::size_t lanes = lane_count();
    Job share = model_;
    for (Step& step : share.steps) {
      const StepKind* const kind = kind_of(step);
      if (small_.size() < 2 || kind == nullptr || !kind->is_slow_to_make) continue;
      step.prepared = kind->make(step, preparing_.stage_context());
    }
    if (lanes <= 1) return edit(small_, next_small_, share);
    share.threads = 1;
    share.memory = limits_.memory / lanes;
    // Larger buffers would be mapped and unmapped for each file, which interrupts every core.
    if (share.block_size == 0) share.block_size = 32 * kKiB;
    os::run_lanes(lanes, [&](std::size_t /*lane*/) {
      Attendant::of_this_thread() = &attendant_;
      guarded(nullptr, [&] { edit(small_, next_small_, share); });
      Attendant::of_this_thread() = nullptr;
    });
    // One that needed more than its lane's share gets another try, with all of the memory.
    std::erase_if(failures_, [&](const auto& failure) {
      const bool retry = failure.first < targets_.size() && lacked_memory(failure.second);
      if (retry) large_.push_back(&targets_[failure.first]);
      return retry;
    });
  }

  void edit(std::span<const EditedFile* const> queue, std::atomic<std::size_t>& next, Job job) {
    for (std::size_t i = next++; i < queue.size() && !stop_; i = next++) {
      const EditedFile& target = *queue[i];
      std::uint64_t counted = 0;
      const auto count = [&](std::uint64_t bytes) {
        bytes_read_ += bytes - std::exchange(counted, bytes);
      };
      job.inputs = {target.path};
      guarded(&target, [&] {
        Control control;
        control.progress = [&](const Progress& now) { count(now.bytes_read); };
        control.cancel = &stop_;
        control.log = log_;
        record(target, run_one_(job, control));
      });
      count(target.size);
    }
  }

  void record(const EditedFile& target, const Stats& stats) {
    const std::lock_guard lock(mutex_);
    add_stats(stats_, stats);
    folders_.emplace(os::folder_of(target.real_path), target.real_path);
  }

  template <class Action>
  void guarded(const EditedFile* target, Action action) noexcept {
    try {
      action();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failures_.emplace(target != nullptr ? target - targets_.data() : targets_.size(),
                        std::current_exception());
    }
  }

  std::exception_ptr watch(const Control& control, const os::Event& done) {
    try {
      serve_control(control, done, [] {}, [&] { return progress(); });
      return nullptr;
    } catch (...) {
      stop_ = true;
      preparing_.stop_reading.set();
      attendant_.abort_all(std::current_exception());
      return std::current_exception();
    }
  }

  Progress progress() const {
    return {bytes_read_, std::max(bytes_total_, bytes_read_.load()),
            std::chrono::duration<double>(WorkClock::Clock::now() - start_).count()};
  }

  void throw_first_failure() const {
    if (failures_.empty()) return;
    try {
      std::rethrow_exception(failures_.begin()->second);
    } catch (const Error& error) {
      if (targets_.size() == 1 || failures_.contains(targets_.size())) throw;
      const std::string name = printable(targets_[failures_.begin()->first].path) + ": ";
      constexpr std::size_t kLongestList = 2000;
      std::string failed;
      for (const auto& each : failures_) failed += ", " + targets_[each.first].path;
      throw Error(
          fmt::format("{}{} ({} of {} files failed, and stay as they were: {})",
                      std::string_view(error.what()).starts_with(name) ? "" : name, error.what(),
                      failures_.size(), targets_.size(), abridged(failed.substr(2), kLongestList)),
          error.kind());
    }
  }

  const RunOne& run_one_;
  const std::vector<EditedFile> targets_;
  const Limits limits_;
  Runtime preparing_;
  Job model_;  // for each file's job
  Log* log_ = nullptr;
  std::vector<const EditedFile*> small_;
  std::vector<const EditedFile*> large_;
  std::atomic<std::size_t> next_small_ = 0;
  std::atomic<std::size_t> next_large_ = 0;

  const WorkClock::Clock::time_point start_ = WorkClock::Clock::now();
  std::uint64_t bytes_total_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<bool> stop_ = false;
  Attendant attendant_;  // for the lanes

  std::mutex mutex_;
  Stats stats_;
  // By the target's index; what concerns no one file comes last.
  std::map<std::size_t, std::exception_ptr> failures_;
  std::map<std::string, std::string> folders_;  // to sync, each with one of its files
};

}  // namespace

// Each name in a folder comes once, however it is spelled. Hard links are different names.
std::vector<EditedFile> files_to_edit(const Job& job) {
  check_options(job);
  std::vector<EditedFile> targets;
  std::set<std::pair<os::FileId, std::string>> seen;
  for (const std::string& path : job.inputs) {
    const Input input = Input::of_path(path);
    const std::string real = os::follow_links(path);
    if (path == "-" || os::descriptor_named(real) || !os::is_regular(input.status)) {
      fail_usage("{}: --in-place edits only regular files, by their names", input.name);
    }
    if (input.status.st_nlink > 1 && !job.force) {
      fail("{}: has other hard links, which would keep the old text; use --force", path);
    }
    os::require_writable(path);
    const os::FileId folder = os::id_of(os::status_of(os::folder_of(real)).value_or(os::Status{}));
    if (seen.emplace(folder, os::name_of(real)).second)
      targets.push_back({path, real, *input.size()});
  }
  return targets;
}

void add_stats(Stats& sum, const Stats& part) {
  for (const auto count : {&Stats::records_in, &Stats::records_out, &Stats::rejected,
                           &Stats::bytes_in, &Stats::bytes_out}) {
    sum.*count += part.*count;
  }
  for (const auto time :
       {&Stats::reading, &Stats::in_steps, &Stats::waiting, &Stats::writing, &Stats::in_turns}) {
    sum.*time += part.*time;
  }
  for (const std::string& warning : part.warnings) {
    if (std::ranges::count(sum.warnings, warning) == 0) sum.warnings.push_back(warning);
  }
  sum.peak_memory = std::max(sum.peak_memory, part.peak_memory);
  sum.threads = std::max(sum.threads, part.threads);
}

Stats edit_in_place(const Job& job, const Control& control, const RunOne& run_one) {
  throw_if_cancelled(control);
  return Editor(job, run_one).run(control);
}

}  // namespace linemill
