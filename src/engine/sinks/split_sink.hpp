#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "io/compression.hpp"
#include "io/staging.hpp"

namespace linemill {

// Writes numbered parts, for --split and --split-lines.
std::unique_ptr<Sink> make_split_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                      Staging* staging);

}  // namespace linemill
