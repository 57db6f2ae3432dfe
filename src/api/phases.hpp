#pragma once

#include "api/pass.hpp"
#include "engine/resume/checkpoint.hpp"

namespace linemill {

// Takes one job through the phases of its checkpoint, from whichever it is in, until its output
// is in place. `inputs` are the files that must not have changed.
//
// A sink that cannot save its state gets its batches only once all are there: until then they are
// stored as a shard would store them. A crash after that repeats writing, but no step.
Stats finish_job(Pass pass, const std::vector<std::string>& inputs, const Checkpoint& checkpoint,
                 const Control& control);

}  // namespace linemill
