#include "steps/table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "os/machine.hpp"
#include "steps/list_file.hpp"
#include "steps/own.hpp"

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
extern const StepKind kToEol;

namespace {

constexpr const StepKind* kKinds[] = {
    &kKeep,   &kDrop, &kGrep,  &kGrepOut, &kGrepFile, &kReplace, &kExtract, &kTr,
    &kDelete, &kTrim, &kLines, &kHead,    &kNumber,   &kSample,  &kUnique,  &kCount,
};

// Not options of their own: planned_steps() adds them.
constexpr const StepKind* kImpliedKinds[] = {&kToEol};

const StepKind& kind_named(std::string_view name) {
  for (const auto kinds : {step_kinds(), std::span<const StepKind* const>(kImpliedKinds)}) {
    for (const StepKind* kind : kinds) {
      if (kind->name == name) return *kind;
    }
  }
  fail_usage("there is no step named '{}'", name);
}

std::string as_written(const Step& step) {
  std::string text = "--" + step.name;
  for (const std::string& argument : step.arguments) text += fmt::format(" '{}'", argument);
  return text;
}

// A FILE is always a step's last argument.
bool needs_list(const Step& step) {
  if (step.own_filter || step.own_rewrite || step.is_served || step.list) return false;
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

std::vector<Step> planned_steps(const Job& job, const ReadContext& context) {
  std::vector<Step> steps = job.steps;
  const std::uint64_t seed = job.seed ? *job.seed : os::random_number();
  std::uint64_t samples = 0;
  for (Step& each : steps) {
    if (each.name == kSample.name) each.seed = nth_random(seed, samples++);
    if (needs_list(each)) each.list = read_list(each.arguments.back(), job, context);
  }
  if (job.text.to_eol != ToEol::unchanged) steps.push_back(step(std::string(kToEol.name)));
  return steps;
}

std::vector<std::string> files_read_by(const Job& job) {
  std::vector<std::string> files = job.inputs;
  if (files.empty()) files.emplace_back("-");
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
  if (step.prepared) return step.prepared->fork();
  if (step.own_filter || step.own_rewrite) return make_own_stage(step, context);
  if (step.is_served) fail_usage("the served step '{}' needs a server to connect to", step.name);
  const StepKind& kind = kind_named(step.name);
  try {
    if (step.arguments.size() != kind.argument_count()) {
      fail_usage("takes {}", kind.arguments.empty() ? "no argument" : kind.arguments);
    }
    if (needs_list(step)) fail_usage("its list has not been read");
    return kind.make(step, context);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", as_written(step), error.what()), error.kind());
  }
}

}  // namespace linemill
