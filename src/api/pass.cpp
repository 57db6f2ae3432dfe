#include "api/pass.hpp"

#include "base/error.hpp"
#include "engine/line_source.hpp"
#include "engine/sinks/choice.hpp"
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

Pass Pass::over_files(Job job) {
  Pass pass;
  pass.job = std::move(job);
  pass.make_source = [](const Pass& own, Runtime& runtime) {
    return make_line_source(inputs_of(own.job), own.job, own.course, runtime);
  };
  pass.make_sink = [](const Pass& own, Runtime& runtime, Staging* staging) {
    return linemill::make_sink(own.job, runtime, staging);
  };
  return pass;
}

Control without_progress(Control control) {
  control.progress = nullptr;
  return control;
}

Job with_lists_read(Job job, const Control& control) {
  Runtime runtime(job.text, Limits::of(job));
  run_attended(runtime, without_progress(control),
               [&] { read_lists(job.steps, job, runtime.read_context()); });
  return job;
}

Stats run_pass(Pass pass, const Control& control) {
  const Job& job = pass.job;
  const ProcessOptions& options = job.processes;
  check(options);
  if (pass.catch_up) pass.course.start.stages = pass.catch_up();
  const auto add_input = [&](Runtime& runtime, Pipeline& pipeline) {
    pipeline.course = pass.course;
    // First, so that a wrong step is reported before any file is touched.
    if (options.processors == 0 && pass.runs_steps) add_stages(job, runtime, pipeline);
    pipeline.source = pass.make_source(pass, runtime);
    if (job.rejects.empty() || pass.course.stores_batches) return;
    pipeline.rejects = std::make_unique<RejectFile>(job.rejects, job.sync || job.in_place,
                                                    runtime.aborted, pass.kept_rejects);
  };
  const auto add_sink = [&](Runtime& runtime, Pipeline& pipeline) {
    pipeline.course = pass.course;
    pipeline.sink = pass.make_sink(pass, runtime, nullptr);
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
