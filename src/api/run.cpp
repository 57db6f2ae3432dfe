#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "api/job_log.hpp"
#include "engine/in_place.hpp"
#include "engine/line_source.hpp"
#include "engine/pipeline.hpp"
#include "engine/sinks.hpp"

namespace linemill {
namespace {

// First, so that a wrong step is reported before any file is touched.
void add_stages(const Job& job, Runtime& runtime, Pipeline& pipeline) {
  pipeline.steps = planned_steps(job, runtime.read_context());
  for (const Step& step : pipeline.steps) {
    pipeline.stages.push_back(make_stage(step, runtime.stage_context()));
  }
}

Stats run_on_files(const Job& job, const Control& control) {
  Runtime runtime(job.text, Limits::of(job));
  return run_pipeline(runtime, control, [&](Pipeline& pipeline) {
    add_stages(job, runtime, pipeline);
    pipeline.source = make_line_source(inputs_of(job), job, runtime);
    pipeline.sink = make_sink(job, runtime);
  });
}

Stats run_on_memory(const Job& job, std::string_view text, std::string& result,
                    const Control& control) {
  // Pages that stay unused cost nothing, and most results are no longer than their input.
  result.reserve(text.size());
  Runtime runtime(job.text, Limits::of(job));
  return run_pipeline(runtime, control, [&](Pipeline& pipeline) {
    add_stages(job, runtime, pipeline);
    pipeline.source = make_line_source({Input::of_memory(text)}, job, runtime);
    pipeline.sink = make_memory_sink(result, runtime);
  });
}

}  // namespace

Stats run(const Job& job, const Control& control) {
  if (control.log != nullptr) require_log_apart(job, control.log->target());
  return logging(job, control, [&] {
    return job.in_place ? edit_in_place(job, control, run_on_files) : run_on_files(job, control);
  });
}

std::string transform(const Job& job, std::string_view text, const Control& control) {
  std::string result;
  logging(job, control, [&] { return run_on_memory(job, text, result, control); });
  return result;
}

std::string_view version() {
  return LINEMILL_VERSION;
}

}  // namespace linemill
