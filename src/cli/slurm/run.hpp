#pragma once

#include <linemill/control.hpp>

#include "cli/options.hpp"
#include "cli/progress_bar.hpp"

namespace linemill::cli::slurm {

// For a command with --slurm. Submits what is left of its job, and waits for the result.
Stats run(const Command& command, const Control& control, ProgressBar& bar);

}  // namespace linemill::cli::slurm
