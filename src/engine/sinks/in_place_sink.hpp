#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "io/staging.hpp"

namespace linemill {

// Replaces the job's one input, compressed and encoded as it was, unless the text stays the same.
// Syncing the folder afterwards is left to edit_in_place(), which does it once for all files.
std::unique_ptr<Sink> make_in_place_sink(const Job& job, Runtime& runtime, const Staging* staging);

}  // namespace linemill
