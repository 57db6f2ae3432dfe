#include "api/shard.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "api/catch_up.hpp"
#include "api/resume.hpp"
#include "base/random.hpp"
#include "engine/line_source.hpp"
#include "engine/shards/boundaries.hpp"
#include "engine/shards/shard_folder.hpp"
#include "engine/shards/shard_sink.hpp"
#include "os/scratch.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

bool sums_up(const Step& step) {
  return kind_of(step) != nullptr && kind_of(step)->in_shard != nullptr;
}

void check_options(const Job& job) {
  const auto [number, count] = *job.shard;
  if (count > kMostShards) fail_usage("--shard takes at most {} shards", kMostShards);
  if (number == 0 || number > count) fail_usage("--shard K/N needs a K from 1 to N");
  if (job.in_place) fail_usage("--shard cannot go with --in-place");
  if (job.output == "-" || job.output.empty()) fail_usage("--shard needs -o DIR");
  if (job.split != 0 || job.split_lines != 0 || !job.split_by.empty() || job.level != 0) {
    fail_usage("a shard is not split or compressed; give those options to linemill merge");
  }
  if (const auto status = os::status_of(job.output); status && !S_ISDIR(status->st_mode)) {
    fail("{}: --shard writes to a folder, and this is none", job.output);
  }
  for (const Input& input : inputs_of(job)) {
    if (input.path == "-" || os::descriptor_named(input.path) || !input.is_at_hand()) {
      fail_usage("{}: --shard needs files that every shard can open by name", input.name);
    }
  }
}

void check_steps(std::span<const Step> shared, std::span<const Step> later) {
  for (const Step& step : shared) {
    const StepKind* const kind = kind_of(step);
    if (kind != nullptr ? kind->needs != StepKind::Needs::nothing && !draws(step) : step.in_order) {
      fail_usage("{}{} depends on all earlier records, so shards take it only after a count",
                 kind != nullptr ? "--" : "the ordered step ", step.name);
    }
  }
  for (const Step& step : later) {
    if (kind_of(step) == nullptr) fail_usage("a merge could not run the step '{}'", step.name);
  }
}

Sequel sequel_of(const Job& job, std::span<const Step> shared, std::span<const Step> later) {
  const auto& [bytes, fixed_strings, ignore_case, eol, to_eol] = job.text;
  Sequel sequel{{},     job.seed,          bytes,       fixed_strings, ignore_case, eol,
                to_eol, input_format(job), job.comment, job.to,        job.rejects};
  // The merge may run in another folder.
  if (!job.rejects.empty() && job.rejects != "-")
    sequel.rejects = std::filesystem::absolute(job.rejects);
  for (const Step& step : later) sequel.steps.push_back({step.name, step.arguments, step.list});
  if (job.seed) sequel.seed = seed_after(*job.seed, std::ranges::count_if(shared, draws));
  return sequel;
}

// A job, divided between its shards and their merge.
struct Division {
  Division(const Job& given, const Control& control) {
    check_options(given);
    own = with_lists_read(given, control);
    const auto count = std::ranges::find_if(own.steps, sums_up);
    const std::span<const Step> shared(own.steps.begin(), count);
    const std::span<const Step> later(count, own.steps.end());
    check_steps(shared, later);

    whole = {digest_of_steps(own), stamps_of(own.inputs), {}, sequel_of(own, shared, later)};
    for (const std::string& path : own.inputs)
      whole.paths.push_back(std::filesystem::absolute(path));
    own.output = shard_path(given.output, *given.shard);
    own.text.to_eol = ToEol::unchanged;
    // Shards that drew their own samples would not agree on which record is the first.
    const bool samples_freely = !own.seed && std::ranges::any_of(shared, draws);
    if (!later.empty() || (samples_freely && takes_columns_from_first_record(own))) own.to.reset();
    try_out(own);
    if (later.empty()) return;
    count->name = kind_of(*count)->in_shard->name;
    own.steps.erase(count + 1, own.steps.end());
  }

  // A step that is wrong must not come to light only in the merge.
  static void try_out(Job job) {
    job.steps.erase(job.steps.begin(), std::ranges::find_if(job.steps, sums_up));
    Runtime runtime(job.text, Limits::of(job));
    for (const Step& step : planned_steps(job, runtime.read_context())) {
      make_stage(step, runtime.stage_context());
    }
  }

  Job own;  // what a shard runs
  ShardedJob whole;
};

Share share_of(const Job& job, const std::vector<Input>& inputs, const Control& control) {
  const auto [number, count] = *job.shard;
  Share share{number, count, {}, {}};
  Runtime runtime(job.text, Limits::of(job));
  run_attended(runtime, without_progress(control), [&] {
    share.from = find_boundary(job, inputs, share.number - 1, share.count, runtime);
    share.to = find_boundary(job, inputs, share.number, share.count, runtime);
  });
  return share;
}

}  // namespace

Stats run_shard(const Job& job, const Control& control) {
  const Division division(job, control);
  const Job& own = division.own;
  if (own.resume) require_resumable(own);
  const std::vector<Input> inputs = inputs_of(own);
  const Share share = share_of(own, inputs, control);

  Pass pass = Pass::over_files(own);
  Course& course = pass.course;
  course.start.next = share.from;
  course.start.account.emplace().counts_from_share = true;
  course.end = share.to;
  course.stores_batches = true;
  course.count_lines_above = [&] { return count_lines_above(own, inputs, share.from); };
  course.share_offset = share.from.offset;
  if (share.from != Place{}) {
    pass.catch_up = [&] { return states_at(share.from, own, control); };
  }
  const auto require_unchanged = [&] {
    if (const auto index = first_difference(stamps_of(own.inputs), division.whole.inputs)) {
      fail("{}: changed while the shard was reading it", own.inputs[*index]);
    }
  };
  pass.make_sink = [&](const Pass&, Runtime& runtime, Staging* staging) {
    return make_shard_sink({own.output,
                            own.sync,
                            !own.rejects.empty(),
                            {division.whole, share, {}, 0},
                            require_unchanged},
                           runtime, staging);
  };

  os::make_folder(job.output, 0777);
  if (own.sync || own.resume) os::sync_folder(job.output + "/..");
  if (!own.resume) return run_pass(std::move(pass), control);
  return run_resumably(std::move(pass), own.inputs, division.whole.digest, control);
}

void require_shardable(const Job& job, const Control& control) {
  const Division unused(job, control);
}

std::vector<unsigned> missing_shards(const Job& job, const Control& control) {
  const ShardedJob whole = Division(job, control).whole;
  std::vector<unsigned> missing;
  for (Shard shard{1, job.shard->count}; shard.number <= shard.count; ++shard.number) {
    try {
      const Manifest found = Manifest::of(os::File::open(shard_path(job.output, shard), O_RDONLY));
      if (found.job.digest == whole.digest && found.job.inputs == whole.inputs &&
          found.share.number == shard.number && found.share.count == shard.count &&
          (found.share.rejected == 0 || !job.rejects.empty())) {
        continue;
      }
      missing.push_back(shard.number);
    } catch (const Error&) {
      missing.push_back(shard.number);
    }
  }
  return missing;
}

}  // namespace linemill
