#pragma once

#include "engine/pipeline.hpp"

namespace linemill {

// Runs the worker loop, on this thread and on as many more as the input keeps busy, until the job
// ends. How it ended is left in the runtime.
Stats run_workers(Runtime& runtime, Pipeline& pipeline);

}  // namespace linemill
