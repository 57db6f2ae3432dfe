#include "steps/kinds.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "steps/own.hpp"
#include "steps/text_scope.hpp"

// Declares the kind that a step's file defines, and gives its address.
#define LINEMILL_KIND(name)     \
  [] {                          \
    extern const StepKind name; \
    return &(name);             \
  }()

namespace linemill {

// clang-format off
constexpr const StepKind* kKinds[] = {
    LINEMILL_KIND(kKeep),
    LINEMILL_KIND(kDrop),
    LINEMILL_KIND(kGrep),
    LINEMILL_KIND(kGrepOut),
    LINEMILL_KIND(kGrepFile),
    LINEMILL_KIND(kReplace),
    LINEMILL_KIND(kExtract),
    LINEMILL_KIND(kTr),
    LINEMILL_KIND(kDelete),
    LINEMILL_KIND(kTrim),
    LINEMILL_KIND(kLines),
    LINEMILL_KIND(kHead),
    LINEMILL_KIND(kNumber),
    LINEMILL_KIND(kSample),
    LINEMILL_KIND(kUnique),
    LINEMILL_KIND(kCount),
    LINEMILL_KIND(kFields),
    LINEMILL_KIND(kDropFields),
    LINEMILL_KIND(kWhere),
    LINEMILL_KIND(kWhereIn),
    LINEMILL_KIND(kIn),
    LINEMILL_KIND(kUniqueBy),
    LINEMILL_KIND(kCountBy),
};
// clang-format on

namespace {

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

}  // namespace

std::size_t StepKind::argument_count() const {
  return arguments.empty() ? 0 : std::count(arguments.begin(), arguments.end(), ' ') + 1;
}

std::span<const StepKind* const> step_kinds() {
  return kKinds;
}

const StepKind* kind_of(const Step& step) {
  return step.own_filter || step.own_rewrite || step.is_served ? nullptr : &kind_named(step.name);
}

bool draws(const Step& step) {
  return kind_of(step) != nullptr &&
         kind_of(step)->needs == StepKind::Needs::their_number_if_seeded;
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

std::unique_ptr<Stage> make_stage(const Step& step, const StageContext& context) {
  if (step.own_filter || step.own_rewrite) return make_own_stage(step, context);
  if (step.is_served) fail_usage("the served step '{}' needs a server to connect to", step.name);
  const StepKind& kind = kind_named(step.name);
  try {
    if (step.arguments.size() != kind.argument_count()) {
      fail_usage("takes {}", kind.arguments.empty() ? "no argument" : kind.arguments);
    }
    if (kind.takes_file() && !step.list) fail_usage("its list has not been read");
    if (kind.make == nullptr) fail_usage("it has no step to apply to");
    auto stage = step.prepared ? step.prepared->fork() : kind.make(step, context);
    const bool rewrites = kind.scope == StepKind::Scope::text_rewrite;
    if (step.field && kind.is_on_text())
      return on_field(*step.field, std::move(stage), rewrites, context);
    return rewrites ? on_all_rows(std::move(stage), context) : std::move(stage);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", as_written(step), error.what()), error.kind());
  }
}

}  // namespace linemill
