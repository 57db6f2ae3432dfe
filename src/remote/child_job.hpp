#pragma once

#include <array>
#include <linemill/control.hpp>

#include "base/failure.hpp"
#include "engine/pipeline.hpp"
#include "remote/link.hpp"

// What the modes that fork have in common.
namespace linemill::remote {

// Fills in a part of a pipeline, in whichever process a mode wants that part.
using Assemble = std::function<void(Runtime&, Pipeline&)>;

// The limits of a process whose workers share the CPUs with other processes of the job.
Limits shared_limits(const Job& job);

// How a child's part of a job ended.
struct Outcome {
  // Throws the failure, if there was one.
  Stats stats() const;

  std::optional<Failure> failure;
  std::array<char, sizeof(Stats)> stats_bytes{};  // both sides are the same program
};
LINEMILL_RECORD(Outcome, failure, stats_bytes);

// Before a fork, so that the child's entries come after what the parent has logged so far.
void flush_log(const Control& control);

// In a child: calls `run` with the control as it is of use there, and returns how that ended.
Outcome run_in_child(const Control& control, const std::function<Stats(Control&)>& run);

}  // namespace linemill::remote
