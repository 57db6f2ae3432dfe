#include "steps/table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "steps/own.hpp"

namespace linemill {

// Each is defined in its step's file.
extern const StepKind kKeep;
extern const StepKind kDrop;
extern const StepKind kToEol;

namespace {

constexpr const StepKind* kKinds[] = {
    &kKeep,
    &kDrop,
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

}  // namespace

std::size_t StepKind::argument_count() const {
  return arguments.empty() ? 0 : std::count(arguments.begin(), arguments.end(), ' ') + 1;
}

std::span<const StepKind* const> step_kinds() {
  return kKinds;
}

std::vector<Step> planned_steps(const Job& job) {
  std::vector<Step> steps = job.steps;
  if (job.text.to_eol != ToEol::unchanged) steps.push_back(step(std::string(kToEol.name)));
  return steps;
}

std::unique_ptr<Stage> make_stage(const Step& step, const StageContext& context) {
  if (step.own_filter || step.own_rewrite) return make_own_stage(step, context);
  const StepKind& kind = kind_named(step.name);
  try {
    if (step.arguments.size() != kind.argument_count()) {
      fail_usage("takes {}", kind.arguments.empty() ? "no argument" : kind.arguments);
    }
    return kind.make(step, context);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", as_written(step), error.what()), error.kind());
  }
}

}  // namespace linemill
