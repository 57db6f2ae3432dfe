#pragma once

#include <memory>
#include <span>
#include <vector>

#include "steps/stage.hpp"

namespace linemill {

// Every built-in step, in the order that --help lists them.
std::span<const StepKind* const> step_kinds();

// Not options of their own: the plan adds them.
extern const StepKind kFindColumns;
extern const StepKind kTo;
extern const StepKind kToEol;
extern const StepKind kSplitKey;

using Stages = std::vector<std::unique_ptr<Stage>>;

// Null for a program's own step, and for one that a server has. Throws if there is no such step.
const StepKind* kind_of(const Step& step);

// Whether it draws random numbers.
bool draws(const Step& step);

// For messages: "--grep 'a'".
std::string as_written(const Step& step);

// Throws a usage Error that names the step. `step` must outlive the stage.
std::unique_ptr<Stage> make_stage(const Step& step, const StageContext& context);

}  // namespace linemill
