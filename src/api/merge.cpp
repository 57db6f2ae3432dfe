#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "api/job_log.hpp"
#include "api/resume.hpp"
#include "api/side_files.hpp"
#include "engine/line_source.hpp"
#include "engine/shards/shard_source.hpp"

namespace linemill {
namespace {

void check_options(Job options) {
  if (options.shard || options.in_place) fail_usage("merge takes neither --shard nor --in-place");
  options.to.reset();
  if (!options.inputs.empty() || digest_of_steps(options) != digest_of_steps({})) {
    fail_usage("merge takes the steps, and the options that they depend on, from the shards");
  }
}

// Converting again, or rewriting endings again, changes nothing. So the merge need not know what of
// that the shards have done.
Job job_of(const ShardSet& shards, Job job) {
  const Sequel& sequel = shards.job.sequel;
  for (const LaterStep& later : sequel.steps) {
    Step& added = job.steps.emplace_back(step(later.name));
    added.arguments = later.arguments;
    // Never unset, so that no shard has the merge open a file.
    added.list = later.list.value_or("");
  }
  if (!job.steps.empty()) {
    const StepKind* const adding_up = kind_of(job.steps.front())->in_merge;
    if (adding_up == nullptr) kShardSeal.fail_damaged(shards.members.front().path);
    job.steps.front().name = adding_up->name;
  }
  if (sequel.to && job.to && sequel.to != job.to) fail_usage("the shards have another --to");
  if (sequel.to) job.to = sequel.to;
  job.text = {sequel.bytes, sequel.fixed_strings, sequel.ignore_case, sequel.eol, sequel.to_eol};
  job.seed = sequel.seed;
  job.format = sequel.format;
  job.comment = sequel.comment;
  if (job.rejects.empty() && shards.names_rejects) job.rejects = sequel.rejects;
  return job;
}

// The shards are all that a merge reads. But it must no more replace the job's inputs than the job
// itself would, and whoever has changed one since should hear of it.
std::vector<std::string> add_inputs_that_remain(const ShardedJob& sharded, Job& job) {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < sharded.paths.size(); ++i) {
    const std::string& path = sharded.paths[i];
    std::optional<Stamp> now;
    try {
      now = Stamp::of(path);
    } catch (const Error&) {
      continue;
    }
    job.inputs.push_back(path);
    const Stamp& then = sharded.inputs[i];
    if (warnings.empty() && (now->size != then.size || now->modified != then.modified)) {
      warnings.push_back(printable(fmt::format("{} has changed since the shards read it", path)));
    }
  }
  return warnings;
}

Stats merge_shards(const std::string& folder, const Job& options, const Control& control) {
  check_options(options);
  const ShardSet shards = ShardSet::of_folder(folder);
  Job job = job_of(shards, options);
  for (const ShardSet::Member& member : shards.members) {
    if (member.share.rejected > 0 && job.rejects.empty()) {
      fail_usage("{}: has bad records that were set aside; give --rejects FILE", member.path);
    }
    job.inputs.push_back(member.path);
  }
  const std::vector<std::string> paths = job.inputs;
  std::vector<std::string> warnings = add_inputs_that_remain(shards.job, job);
  inputs_of(job);
  if (control.log != nullptr) require_log_apart(job, control.log->target());
  require_side_files_apart(job);
  if (job.resume) require_resumable(job);
  job.sync = job.sync || job.resume;

  Pass pass = Pass::over_files(job);
  pass.make_source = [&](const Pass& own, Runtime& runtime) {
    return make_shard_source(shards, own.job, own.course, runtime);
  };
  Stats stats = job.resume ? run_resumably(std::move(pass), paths,
                                           digest_of_steps(job) + digest_of_output(job), control)
                           : run_pass(std::move(pass), control);
  stats.warnings.insert(stats.warnings.end(), warnings.begin(), warnings.end());
  stats.rejects_file = job.rejects;
  return stats;
}

}  // namespace

Stats merge(const std::string& folder, const Job& options, const Control& control) {
  return logging(options, control, [&] { return merge_shards(folder, options, control); });
}

}  // namespace linemill
