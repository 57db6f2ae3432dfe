#pragma once

#include "engine/pipeline.hpp"

namespace linemill {

Stages fork_all(const Stages& stages);

// The middle of a worker's loop, for stages that need no order. A failure becomes the batch's stop.
void apply_stages(const Stages& forks, Batch& batch);

// Runs the worker loop, on this thread and on as many more as the input keeps busy, until the job
// ends. How it ended is left in the runtime.
Stats run_workers(Runtime& runtime, Pipeline& pipeline);

}  // namespace linemill
