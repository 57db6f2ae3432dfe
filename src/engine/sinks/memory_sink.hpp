#pragma once

#include <memory>
#include <string>

#include "engine/pipeline.hpp"

namespace linemill {

// Appends to `result`, which must outlive the sink.
std::unique_ptr<Sink> make_memory_sink(std::string& result, Runtime& runtime);

}  // namespace linemill
