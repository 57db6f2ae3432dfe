#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "io/compression.hpp"

namespace linemill {

// Writes one file, or standard output.
std::unique_ptr<Sink> make_file_sink(const Job& job, const Packing& packing, Runtime& runtime,
                                     const Staging* staging);

}  // namespace linemill
