#pragma once

#include "api/pass.hpp"

namespace linemill {

// Throws a usage Error that says why, if the job could not go on after a crash.
void require_resumable(const Job& job);

// Runs the pass with checkpoints, from the last one if there is one. The steps' lists have been
// read. `inputs` are the files that must not change, and `digest` stands for all else.
Stats run_resumably(Pass pass, const std::vector<std::string>& inputs, const std::string& digest,
                    const Control& control);

// For a job that has written its output without --resume: says so if a checkpoint for that is left.
void warn_of_checkpoint(const Job& job, Stats& stats);

// For a job with --resume, in place or not.
Stats run_resumably(const Job& given, const Control& control);

}  // namespace linemill
