#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "io/staging.hpp"

namespace linemill {

// The sink for the job's output options. `staging` is null unless the job can be resumed, and
// outlives the sink.
std::unique_ptr<Sink> make_sink(const Job& job, Runtime& runtime, Staging* staging);

// Whether that sink can save its state. The others write to a staging, but only in one go.
bool sink_can_be_saved(const Job& job);

}  // namespace linemill
