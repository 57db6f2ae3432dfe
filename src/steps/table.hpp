#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/reader.hpp"
#include "steps/stage.hpp"

namespace linemill {

// Every built-in step, in the order that --help lists them.
std::span<const StepKind* const> step_kinds();

using Stages = std::vector<std::unique_ptr<Stage>>;

// Null for a program's own step, and for one that a server has. Throws if there is no such step.
const StepKind* kind_of(const Step& step);

bool reads_fields(const Job& job);

// Reads each FILE argument into its step's `list`, unless it is there.
void read_lists(std::vector<Step>& steps, const Job& job, const ReadContext& context);

// The job's steps as they will run, with those that its options imply. Each FILE argument has
// been read into its step's `list` and each seed is fixed, so that a stage needs nothing else.
std::vector<Step> planned_steps(const Job& job, const ReadContext& context);

// The inputs, and the arguments of steps that their help calls FILE.
std::vector<std::string> files_read_by(const Job& job);
// Of those that exist.
std::vector<os::Status> statuses_of_files_read_by(const Job& job);

// Throws a usage Error that names the step. `step` must outlive the stage.
std::unique_ptr<Stage> make_stage(const Step& step, const StageContext& context);

}  // namespace linemill
