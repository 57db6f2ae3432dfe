#include "steps/table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "io/destination.hpp"
#include "io/key_label.hpp"
#include "os/machine.hpp"
#include "steps/fields.hpp"
#include "steps/list_file.hpp"
#include "steps/own.hpp"
#include "steps/text_scope.hpp"
#include "table/formats.hpp"

namespace linemill {

// Each is defined in its step's file.
extern const StepKind kKeep;
extern const StepKind kDrop;
extern const StepKind kGrep;
extern const StepKind kGrepOut;
extern const StepKind kGrepFile;
extern const StepKind kReplace;
extern const StepKind kExtract;
extern const StepKind kTr;
extern const StepKind kDelete;
extern const StepKind kTrim;
extern const StepKind kLines;
extern const StepKind kHead;
extern const StepKind kNumber;
extern const StepKind kSample;
extern const StepKind kUnique;
extern const StepKind kCount;
extern const StepKind kFields;
extern const StepKind kDropFields;
extern const StepKind kWhere;
extern const StepKind kWhereIn;
extern const StepKind kIn;
extern const StepKind kUniqueBy;
extern const StepKind kCountBy;
extern const StepKind kFindColumns;
extern const StepKind kTo;
extern const StepKind kToEol;
extern const StepKind kSplitKey;

namespace {

constexpr const StepKind* kKinds[] = {
    &kKeep,   &kDrop,       &kGrep,  &kGrepOut, &kGrepFile, &kReplace,  &kExtract, &kTr,
    &kDelete, &kTrim,       &kLines, &kHead,    &kNumber,   &kSample,   &kUnique,  &kCount,
    &kFields, &kDropFields, &kWhere, &kWhereIn, &kIn,       &kUniqueBy, &kCountBy,
};

// Not options of their own: planned_steps() adds them.
constexpr const StepKind* kImpliedKinds[] = {&kFindColumns, &kTo, &kToEol, &kSplitKey};

const StepKind& kind_named(std::string_view name) {
  for (const auto kinds : {step_kinds(), std::span<const StepKind* const>(kImpliedKinds)}) {
    for (const StepKind* kind : kinds) {
      for (const StepKind* each : {kind, kind->in_shard, kind->in_merge}) {
        if (each != nullptr && each->name == name) return *each;
      }
    }
  }
  fail_usage("there is no step named '{}'", name);
}

std::string as_written(const Step& step) {
  // A conversion can be wrong only in the --fields that it has taken in, or in its format.
  if (step.name == kTo.name && step.arguments.size() == 3) {
    return step.arguments[2].empty() ? "--to" : fmt::format("--fields '{}'", step.arguments[2]);
  }
  if (step.name == kSplitKey.name && !step.arguments.empty()) {
    return fmt::format("--split-by '{}'", step.arguments[0]);
  }
  std::string text = "--" + step.name;
  for (const std::string& argument : step.arguments) text += fmt::format(" '{}'", argument);
  return text;
}

bool is_built_in(const Step& step) {
  return !step.own_filter && !step.own_rewrite && !step.is_served;
}

bool is_on_text(const StepKind& kind) {
  return kind.scope == StepKind::Scope::text_filter || kind.scope == StepKind::Scope::text_rewrite;
}

// Makes each --in a part of the step that follows it.
void fold_fields(std::vector<Step>& steps) {
  for (auto at = steps.begin(); at != steps.end(); ++at) {
    if (!is_built_in(*at) || at->name != kIn.name || at->arguments.size() != 1) continue;
    const auto next = at + 1;
    if (next == steps.end() || !is_built_in(*next) || !is_on_text(kind_named(next->name))) {
      fail_usage("{}: the next step must be one of --keep to --trim", as_written(*at));
    }
    next->field = std::move(at->arguments[0]);
    at = steps.erase(at);
  }
}

// A FILE is always a step's last argument.
bool needs_list(const Step& step) {
  if (!is_built_in(step) || step.list) return false;
  const StepKind& kind = kind_named(step.name);
  return kind.arguments.ends_with("FILE") && step.arguments.size() == kind.argument_count();
}

}  // namespace

std::size_t StepKind::argument_count() const {
  return arguments.empty() ? 0 : std::count(arguments.begin(), arguments.end(), ' ') + 1;
}

std::span<const StepKind* const> step_kinds() {
  return kKinds;
}

const StepKind* kind_of(const Step& step) {
  return is_built_in(step) ? &kind_named(step.name) : nullptr;
}

std::vector<os::Status> statuses_of_files_read_by(const Job& job) {
  std::vector<os::Status> statuses;
  for (const std::string& path : files_read_by(job)) {
    if (const auto status = destination_status(path == "-" ? "/dev/stdin" : path))
      statuses.push_back(*status);
  }
  return statuses;
}

bool reads_fields(const Job& job) {
  return job.to || !job.split_by.empty() ||
         std::any_of(job.steps.begin(), job.steps.end(), [](const Step& step) {
           return is_built_in(step) ? kind_named(step.name).scope == StepKind::Scope::fields
                                    : !step.own_fields.empty();
         });
}

void read_lists(std::vector<Step>& steps, const Job& job, const ReadContext& context) {
  for (Step& each : steps) {
    if (needs_list(each)) each.list = read_list(each.arguments.back(), job, context);
  }
}

std::vector<Step> planned_steps(const Job& job, const ReadContext& context) {
  std::vector<Step> steps = job.steps;
  fold_fields(steps);
  read_lists(steps, job, context);
  const std::uint64_t seed = job.seed ? *job.seed : os::random_number();
  std::uint64_t samples = 0;
  for (Step& each : steps) {
    if (each.name == kSample.name) each.seed = nth_random(seed, samples++);
  }
  plan_conversion(job, steps);
  if (job.text.to_eol != ToEol::unchanged) steps.push_back(step(std::string(kToEol.name)));
  if (!job.split_by.empty()) {
    steps.push_back(step(std::string(kSplitKey.name), job.split_by,
                         std::to_string(room_for_label(job.output)), name_of(input_format(job))));
  }
  return steps;
}

std::vector<std::string> files_read_by(const Job& job) {
  std::vector<std::string> files = job.inputs;
  if (files.empty()) files.emplace_back("-");
  if (!job.processes.key_file.empty()) files.push_back(job.processes.key_file);
  for (const Step& step : job.steps) {
    for (const StepKind* kind : step_kinds()) {
      if (kind->name == step.name && kind->arguments.ends_with("FILE") && !step.arguments.empty()) {
        files.push_back(step.arguments.back());
      }
    }
  }
  return files;
}

std::unique_ptr<Stage> make_stage(const Step& step, const StageContext& context) {
  if (step.own_filter || step.own_rewrite) return make_own_stage(step, context);
  if (step.is_served) fail_usage("the served step '{}' needs a server to connect to", step.name);
  const StepKind& kind = kind_named(step.name);
  try {
    if (step.arguments.size() != kind.argument_count()) {
      fail_usage("takes {}", kind.arguments.empty() ? "no argument" : kind.arguments);
    }
    if (needs_list(step)) fail_usage("its list has not been read");
    if (kind.make == nullptr) fail_usage("it has no step to apply to");
    auto stage = step.prepared ? step.prepared->fork() : kind.make(step, context);
    const bool rewrites = kind.scope == StepKind::Scope::text_rewrite;
    if (step.field && is_on_text(kind))
      return on_field(*step.field, std::move(stage), rewrites, context);
    return rewrites ? on_all_rows(std::move(stage), context) : std::move(stage);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", as_written(step), error.what()), error.kind());
  }
}

}  // namespace linemill
