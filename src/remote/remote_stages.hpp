#pragma once

#include "engine/pipeline.hpp"
#include "remote/pool.hpp"

namespace linemill::remote {

// Gives the pipeline its steps and its stages, and as many workers as the processors need. Each run
// of steps that need no order becomes one stage, which has a processor do the work. A step of the
// program's own code stays in this process, unless it has been marked as served.
void add_remote_stages(const Job& job, Processors processors, std::string secret, Runtime& runtime,
                       Pipeline& pipeline);

// The servers that the job names.
Processors servers_of(const Job& job);

}  // namespace linemill::remote
