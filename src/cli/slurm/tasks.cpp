#include "cli/slurm/tasks.hpp"

#include <algorithm>

#include "api/pass.hpp"
#include "api/resume.hpp"
#include "api/shard.hpp"
#include "api/side_files.hpp"
#include "base/checksum.hpp"
#include "cli/arguments.hpp"
#include "engine/line_source.hpp"
#include "engine/resume/checkpoint.hpp"
#include "engine/shards/shard_folder.hpp"
#include "engine/sinks/choice.hpp"
#include "io/destination.hpp"
#include "io/input.hpp"
#include "os/paths.hpp"
#include "os/program.hpp"
#include "table/formats.hpp"

namespace linemill::cli::slurm {
namespace {

// Whether the name means something only to this process, or on this machine.
bool is_stream(const std::string& path) {
  if (path == "-" || os::descriptor_named(os::follow_links(path))) return true;
  const auto status = os::status_of(path);
  return status && !os::is_regular(*status);
}

bool is_fifo(const std::string& path) {
  const auto status = destination_status(path);
  return status && S_ISFIFO(status->st_mode);
}

void check_options(const Command& command) {
  const Job& job = command.job;
  if (command.slurm > kMostShards) fail_usage("--slurm takes at most {} shards", kMostShards);
  if (job.shard || job.in_place) fail_usage("--slurm cannot go with --shard or --in-place");
  for (const std::string& path : files_read_by(job)) {
    const Input input = Input::of_path(path);
    if (is_stream(path)) {
      fail_usage("{}: --slurm needs files that every node can open by name", input.name);
    }
  }
  inputs_of(job);
  require_side_files_apart(job);
  if (job.resume) require_resumable(job);
}

class FirstBatchOnly final : public Sink {
 public:
  explicit FirstBatchOnly(Runtime& runtime) : runtime_(runtime) {}

  std::unique_ptr<Drain> drain() override { return std::make_unique<Ender>(runtime_); }

 private:
  struct Ender final : Drain {
    explicit Ender(Runtime& to_end) : runtime(to_end) {}
    void write(Batch& batch) override { runtime.end_at(batch.ticket.sequence, nullptr); }
    Runtime& runtime;
  };

  Runtime& runtime_;
};

// Opens the outputs and gives them up, and runs the steps on one block, which has the columns.
void rehearse(Job job, const Control& control) {
  job.threads = 1;
  job.block_size = 0;
  job.processes = {};
  Pass pass = Pass::over_files(job);
  pass.course.stores_batches = true;
  pass.make_sink = [&](const Pass&, Runtime& runtime, Staging*) {
    // A merge that crashed may have given some parts their names, and will go on from there.
    const bool resumes = job.resume && os::status_of(Checkpoint::folder_for(job.output));
    // Opening a FIFO and closing it would end its reader.
    if (!resumes && !is_fifo(job.output)) make_sink(job, runtime, nullptr);
    if (!job.rejects.empty() && !is_fifo(job.rejects)) {
      const Destination unused(job.rejects, false);
    }
    return std::make_unique<FirstBatchOnly>(runtime);
  };
  run_pass(std::move(pass), control);
}

// The merge would convert for the output's extension too, but alone, and knowing no input's lines.
std::optional<Format> implied_conversion(const Job& job) {
  Format from = input_format(job);
  if (!job.format && format_of_path(job.inputs.front()) == Format::records) from = Format::records;
  const auto to = format_of_path(job.output);
  return job.to || from == Format::plain || to == from ? std::nullopt : to;
}

void divide_words(const Command& command, Tasks& tasks) {
  const auto for_merge =
      std::ranges::find(subcommands(), Command::Action::merge, &Subcommand::action)->options;
  for (const auto& [group, option, words] : command.written) {
    if (group != nullptr && group->is_for_submitter) continue;
    const bool merges = option != nullptr && std::ranges::count(for_merge, option->name) > 0;
    if (merges) tasks.merge.insert(tasks.merge.end(), words.begin(), words.end());
    if (!merges || option->is_for_shards_too) {
      tasks.shard.insert(tasks.shard.end(), words.begin(), words.end());
    }
  }
  if (const auto to = implied_conversion(command.job)) {
    tasks.shard.insert(tasks.shard.end(), {"--to", std::string(name_of(*to))});
  }
}

}  // namespace

Tasks Tasks::of(const Command& command, const Control& control) {
  const Job& job = command.job;
  check_options(command);
  Tasks tasks;
  tasks.count = command.slurm;
  tasks.merges_here = is_stream(job.output) || (!job.rejects.empty() && is_stream(job.rejects));
  tasks.merge = {"merge"};
  divide_words(command, tasks);

  // A stream has no folder to be beside. The name keeps jobs in the working folder apart.
  const std::string stand_in =
      linemill::digest(digest_of_steps(job) + encode(job.inputs)).substr(0, 12);
  tasks.folder = Checkpoint::folder_for(is_stream(job.output) ? stand_in : job.output, "slurm");
  // That is how a task's counts come back.
  tasks.shard.insert(tasks.shard.end(), {"--stats=json", "--output", tasks.folder, "--"});
  tasks.shard.insert(tasks.shard.end(), job.inputs.begin(), job.inputs.end());
  tasks.merge.insert(tasks.merge.end(), {"--stats=json", "--", tasks.folder});
  tasks.digest = linemill::digest(encode(tasks.shard) + encode(tasks.merge) + encode(tasks.count) +
                                  encode(stamps_of(files_read_by(job))));

  Control unwatched;
  unwatched.cancel = control.cancel;
  require_shardable(tasks.shard_job(), unwatched);
  rehearse(job, unwatched);
  return tasks;
}

Job Tasks::shard_job() const {
  Job job = parse_words(shard).job;
  job.shard = {1, count};
  return job;
}

Command parse_words(Words words) {
  words.insert(words.begin(), "linemill");
  return parse_arguments(static_cast<int>(words.size()), os::as_argv(words).data());
}

}  // namespace linemill::cli::slurm
