#include "engine/pipeline.hpp"

#include "base/error.hpp"
#include "engine/workers.hpp"
#include "os/machine.hpp"

namespace linemill {

Stats run_pipeline(Runtime& runtime, const Control& control,
                   const std::function<void(Pipeline&)>& assemble) {
  runtime.log = control.log;
  Pipeline pipeline;
  Stats stats;
  run_attended(runtime, control, [&] {
    assemble(pipeline);
    stats = run_workers(runtime, pipeline);
    runtime.throw_if_failed();
    throw_if_cancelled(control);
    if (pipeline.rejects) pipeline.rejects->seal();
    pipeline.sink->seal();
  });
  if (pipeline.before_publishing) pipeline.before_publishing();
  // First, so that no output is ever there without the records that it lacks.
  if (pipeline.rejects) pipeline.rejects->publish();
  try {
    pipeline.sink->publish();
  } catch (const Error& error) {
    if (!pipeline.rejects) throw;
    throw after_new_rejects(error);
  }

  const Progress progress = runtime.progress();
  stats.bytes_in = progress.bytes_read;
  stats.seconds = progress.seconds;
  if (Attendant::of_this_thread() == nullptr) stats.peak_memory += os::peak_memory();
  return stats;
}

}  // namespace linemill
