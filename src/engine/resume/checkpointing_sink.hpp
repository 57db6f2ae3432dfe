#pragma once

#include <chrono>
#include <memory>

#include "engine/pipeline.hpp"
#include "engine/resume/checkpoint.hpp"
#include "io/staging.hpp"

namespace linemill {

// Passes batches to `sink`, which writes to `staging`, and makes a checkpoint of the snapshots that
// they carry, of which it expects one each `interval`. Once the sink has published, the checkpoint
// enters phase `next`. The references must outlive the result.
std::unique_ptr<Sink> make_checkpointing_sink(std::unique_ptr<Sink> sink, const Staging& staging,
                                              const Checkpoint& checkpoint, Checkpoint::Phase next,
                                              std::chrono::milliseconds interval, Runtime& runtime);

}  // namespace linemill
