#pragma once

#include <functional>

#include "engine/pipeline.hpp"

namespace linemill {

// Runs a job in the processes that its options ask for. Each function is called once, in the
// process that reads or writes, and the source's first.
Stats run_in_processes(const Job& job, const Control& control,
                       const std::function<std::unique_ptr<Source>(Runtime&)>& make_source,
                       const std::function<std::unique_ptr<Sink>(Runtime&)>& make_sink);

}  // namespace linemill
