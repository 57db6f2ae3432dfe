#include "api/process_modes.hpp"

#include "base/error.hpp"
#include "remote/reader_writer.hpp"
#include "remote/remote_stages.hpp"
#include "remote/supervisor.hpp"

namespace linemill {
namespace {

void check(const ProcessOptions& options) {
  const bool connects = !options.connect.empty();
  if (int{options.reader_writer} + int{options.processors > 0} + int{connects} > 1) {
    fail_usage("choose one of --reader-writer, --processors and --connect");
  }
  if (options.transport && !options.reader_writer) fail_usage("--transport needs --reader-writer");
  if (options.processors > 256) fail_usage("--processors must be at most 256");
  if (options.silence < std::chrono::milliseconds(200) ||
      options.silence > std::chrono::hours(24)) {
    fail_usage("the limit on a processor's silence must be from 200 ms to a day");
  }
  if (connects && options.key_file.empty()) {
    fail_usage("--connect needs --key-file, with the key that linemill serve uses");
  }
  if (!connects && !options.key_file.empty()) fail_usage("--key-file needs --connect or serve");
}

void add_stages(const Job& job, Runtime& runtime, Pipeline& pipeline) {
  if (!job.processes.connect.empty()) {
    return remote::add_remote_stages(job, remote::servers_of(job), "", runtime, pipeline);
  }
  pipeline.steps = planned_steps(job, runtime.read_context());
  for (const Step& step : pipeline.steps) {
    pipeline.stages.push_back(make_stage(step, runtime.stage_context()));
  }
}

}  // namespace

Stats run_in_processes(const Job& job, const Control& control,
                       const std::function<std::unique_ptr<Source>(Runtime&)>& make_source,
                       const std::function<std::unique_ptr<Sink>(Runtime&)>& make_sink) {
  const ProcessOptions& options = job.processes;
  check(options);
  const auto add_input = [&](Runtime& runtime, Pipeline& pipeline) {
    // First, so that a wrong step is reported before any file is touched.
    if (options.processors == 0) add_stages(job, runtime, pipeline);
    pipeline.source = make_source(runtime);
    if (job.rejects.empty()) return;
    pipeline.rejects =
        std::make_unique<RejectFile>(job.rejects, job.sync || job.in_place, runtime.aborted);
  };
  const auto add_sink = [&](Runtime& runtime, Pipeline& pipeline) {
    pipeline.sink = make_sink(runtime);
  };
  const auto add_both = [&](Runtime& runtime, Pipeline& pipeline) {
    add_input(runtime, pipeline);
    add_sink(runtime, pipeline);
  };
  if (options.reader_writer) return remote::run_reader_writer(job, control, add_input, add_sink);
  if (options.processors > 0) return remote::run_supervised(job, control, add_both);
  Runtime runtime(job.text, options.connect.empty() ? Limits::of(job) : remote::shared_limits(job));
  return run_pipeline(runtime, control, [&](Pipeline& pipeline) { add_both(runtime, pipeline); });
}

}  // namespace linemill
