#include "api/resume.hpp"

#include "api/in_place.hpp"
#include "api/phases.hpp"
#include "base/checksum.hpp"
#include "engine/line_source.hpp"
#include "io/destination.hpp"
#include "os/machine.hpp"

namespace linemill {
namespace {

Checkpoint::Owner owner_for(std::string digest, const std::vector<std::string>& inputs) {
  return {std::move(digest), stamps_of(inputs), os::random_number()};
}

std::string digest_of(const Job& job) {
  return digest_of_steps(job) + digest_of_output(job);
}

// The files of an --in-place job that are done: always the first so many. Checkpoints store it.
struct Edited {
  void add(const std::string& path) {
    ++count;
    last = path;
    stamps = digest(stamps + encode(Stamp::of(path)));
  }

  std::uint64_t count = 0;
  std::string last;
  std::string stamps;  // a digest of them all, as they were left
};
LINEMILL_RECORD(Edited, count, last, stamps);

// An edit must not be made twice. So an outer checkpoint counts the files that are done, and holds
// an ordinary one for the file at hand, which goes only once that file has been counted.
class Edit {
 public:
  Edit(const Job& job, const Control& control)
      : job_(job),
        control_(control),
        files_(files_to_edit(job)),
        outer_(folder_for_all(), {digest_of_all(), {}, 0}) {}

  Stats run() {
    try {
      if (const std::string saved = outer_.load().snapshot.sink; !saved.empty())
        decode(saved, done_);
      outer_.require_same_job();
      require_edits_to_stand();
      while (done_.count < files_.size()) edit_next();
    } catch (const Error& error) {
      give_up();
      if (done_.count == 0) throw;
      throw Error(fmt::format("{}; note that the files up to {} were edited: for any other "
                              "command, remove {} and leave them out",
                              error.what(), done_.last, outer_.folder()),
                  error.kind());
    } catch (...) {
      give_up();
      throw;
    }
    outer_.remove();
    return stats_;
  }

 private:
  std::string folder_for_all() const {
    const auto device_of = [](const EditedFile& file) {
      return os::status_of(os::folder_of(file.real_path)).value_or(os::Status{}).st_dev;
    };
    for (const EditedFile& file : files_) {
      if (device_of(file) != device_of(files_.front())) {
        fail_usage("{}: with --resume, the files to edit must be on one file system", file.path);
      }
      // As when a pattern of names has gained a file since the crash.
      const std::string other = Checkpoint::folder_for(file.real_path);
      if (&file != files_.data() && os::status_of(other)) {
        fail("{}: an edit that began with {} is unfinished; run it again with the same files",
             other, file.path);
      }
    }
    return Checkpoint::folder_for(files_.front().real_path);
  }

  // Each file has its own format.
  std::string digest_of_all() const {
    Job any = job_;
    any.inputs.resize(1);
    std::string names;
    for (const EditedFile& file : files_) encode(file.path, names);
    return digest_of(any) + digest(names);
  }

  void require_edits_to_stand() {
    Edited now;
    while (now.count < std::min<std::uint64_t>(done_.count, files_.size())) {
      bytes_before_ += files_[now.count].size;
      now.add(files_[now.count].path);
    }
    if (now.stamps != done_.stamps) outer_.refuse("a file that was edited has changed");
  }

  void edit_next() {
    const EditedFile& file = files_[done_.count];
    job_.inputs = {file.path};
    inner_folder_ = outer_.path(fmt::format("file-{}", done_.count + 1));
    const Checkpoint inner(inner_folder_, owner_for(digest_of(job_), job_.inputs));
    const Stats one = finish_job(Pass::over_files(job_), job_.inputs, inner, control_for_next());
    add_stats(stats_, one);
    stats_.seconds += one.seconds;
    bytes_before_ += file.size;
    done_.add(file.path);
    Checkpoint::State state;
    state.snapshot.sink = encode(done_);
    outer_.save(state);
    inner.remove();
  }

  Control control_for_next() const {
    Control own = control_;
    if (!own.progress) return own;
    own.progress = [this](const Progress& now) {
      std::uint64_t total = 0;
      for (const EditedFile& file : files_) total += file.size;
      control_.progress({bytes_before_ + now.bytes_read, total, stats_.seconds + now.seconds});
    };
    return own;
  }

  void give_up() const {
    if (!inner_folder_.empty() && !os::status_of(inner_folder_)) outer_.remove_if_unused();
  }

  Job job_;
  const Control& control_;
  const std::vector<EditedFile> files_;
  const Checkpoint outer_;
  Edited done_;
  std::string inner_folder_;
  std::uint64_t bytes_before_ = 0;
  Stats stats_;
};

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
  if (job.output.empty() || !names_plain_file(job.output)) {
    fail_usage("--resume needs -o FILE, a regular file, since nothing else can be taken back");
  }
}

void warn_of_checkpoint(const Job& job, Stats& stats) {
  if (job.output == "-") return;
  try {
    const std::string folder = Checkpoint::folder_for(job.output);
    if (!os::status_of(folder)) return;
    stats.warnings.push_back(
        printable(folder + " is left from a run with --resume; you can remove it"));
  } catch (const Error&) {
    return;  // The job is done, and must not be said to have failed.
  }
}

Stats run_resumably(Pass pass, const std::vector<std::string>& inputs, const std::string& digest,
                    const Control& control) {
  const Checkpoint checkpoint(Checkpoint::folder_for(pass.job.output), owner_for(digest, inputs));
  Stats stats = finish_job(std::move(pass), inputs, checkpoint, control);
  checkpoint.remove();
  return stats;
}

Stats run_resumably(const Job& given, const Control& control) {
  require_resumable(given);
  Job job = with_lists_read(given, control);
  job.sync = true;
  if (job.in_place) return Edit(job, control).run();
  if (job.inputs.empty()) job.inputs = {"-"};
  return run_resumably(Pass::over_files(job), job.inputs, digest_of(job), control);
}

}  // namespace linemill
