#include "engine/sinks/choice.hpp"

#include "base/error.hpp"
#include "engine/sinks/file_sink.hpp"
#include "engine/sinks/in_place_sink.hpp"
#include "engine/sinks/key_sink.hpp"
#include "engine/sinks/split_sink.hpp"

namespace linemill {

std::unique_ptr<Sink> make_sink(const Job& job, Runtime& runtime, Staging* staging) {
  if (job.in_place) return make_in_place_sink(job, runtime, staging);
  const Compression compression = compression_named(job.output);
  if (job.level != 0 && compression == Compression::none) {
    fail_usage("--level needs an output whose name ends in .gz or .zst");
  }
  const Packing packing = Packing::of(compression, job.level, runtime.limits.memory);
  if (job.split != 0 || job.split_lines != 0) {
    if (!job.split_by.empty()) fail_usage("--split-by cannot go with --split or --split-lines");
    return make_split_sink(job, packing, runtime, staging);
  }
  if (!job.split_by.empty()) return make_key_sink(job, packing, runtime, staging);
  return make_file_sink(job, packing, runtime, staging);
}

bool sink_can_be_saved(const Job& job) {
  return !job.in_place && job.split_by.empty();
}

}  // namespace linemill
