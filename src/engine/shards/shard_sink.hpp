#pragma once

#include <functional>
#include <memory>

#include "engine/pipeline.hpp"
#include "engine/shards/shard_file.hpp"
#include "io/staging.hpp"

namespace linemill {

struct ShardOutput {
  std::string path;
  bool sync = false;
  bool is_private = false;
  Manifest manifest;  // the sink adds what is known at the end
  // The last word on whether the shard appears, if set. It throws to say no.
  std::function<void()> check;
};

// Stores the batches of a course with `stores_batches`. `staging` may be null.
std::unique_ptr<Sink> make_shard_sink(ShardOutput output, Runtime& runtime, const Staging* staging);

}  // namespace linemill
