#pragma once

#include <memory>

#include "engine/pipeline.hpp"
#include "engine/shards/shard_folder.hpp"

namespace linemill {

// Gives the batches that the shards hold, in order, and checks each. For its places, each shard is
// an input. `shards` must outlive the source.
std::unique_ptr<Source> make_shard_source(const ShardSet& shards, const Job& job,
                                          const Course& course, Runtime& runtime);

}  // namespace linemill
