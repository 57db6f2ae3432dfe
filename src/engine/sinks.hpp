#pragma once

#include <memory>
#include <string>

#include "engine/pipeline.hpp"

namespace linemill {

// The sink for the job's output options.
std::unique_ptr<Sink> make_sink(const Job& job, Runtime& runtime);

// Appends to `result`, which must outlive the sink.
std::unique_ptr<Sink> make_memory_sink(std::string& result, Runtime& runtime);

}  // namespace linemill
