#pragma once

#include <linemill/control.hpp>
#include <linemill/error.hpp>
#include <linemill/job.hpp>
#include <linemill/step.hpp>
#include <string>
#include <string_view>

namespace linemill {

// Runs the job and returns when its output is complete. Throws Error, or what a step of the
// program's own threw; an output file is then as it was before. Jobs may run at the same time.
Stats run(const Job& job, const Control& control = {});

// The same from memory to memory: `text` and the result stand in for the inputs and the output.
std::string transform(const Job& job, std::string_view text, const Control& control = {});

// Joins the shards in `folder` into the result of their job. `options` says how to write it and how
// to run; its inputs, its steps and what they depend on come from the shards, and stay unset.
Stats merge(const std::string& folder, const Job& options = {}, const Control& control = {});

std::string_view version();

}  // namespace linemill
