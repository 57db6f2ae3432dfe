#pragma once

#include <linemill/control.hpp>

#include "base/failure.hpp"
#include "engine/pipeline.hpp"
#include "remote/link.hpp"

namespace linemill {
LINEMILL_RECORD(Stats, records_in, records_out, rejected, bytes_in, bytes_out, peak_memory, threads,
                seconds, reading, in_steps, waiting, writing, in_turns, warnings);
}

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
  Stats result;
};
LINEMILL_RECORD(Outcome, failure, result);

// Before a fork, so that the child's entries come after what the parent has logged so far.
void flush_log(const Control& control);

// In a child: calls `run` with the control as it is of use there, and returns how that ended.
Outcome run_in_child(const Control& control, const std::function<Stats(Control&)>& run);

}  // namespace linemill::remote
