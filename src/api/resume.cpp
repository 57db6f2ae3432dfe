#include "api/resume.hpp"

#include "api/phases.hpp"
#include "base/checksum.hpp"
#include "engine/in_place.hpp"
#include "engine/line_source.hpp"
#include "os/machine.hpp"

namespace linemill {
namespace {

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
      const Stats one = finish_job(Pass::over_files(job), job.inputs, inner, own);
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
  Stats stats = finish_job(std::move(pass), inputs, checkpoint, control);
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
