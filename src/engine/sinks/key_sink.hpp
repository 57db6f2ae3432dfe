#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "io/compression.hpp"
#include "io/staging.hpp"

namespace linemill {

// Writes a file for each key, for --split-by.
std::unique_ptr<Sink> make_key_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                    const Staging* staging);

}  // namespace linemill
