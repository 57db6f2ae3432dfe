#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "api/job_log.hpp"
#include "api/process_modes.hpp"
#include "api/side_files.hpp"
#include "base/error.hpp"
#include "engine/in_place.hpp"
#include "engine/line_source.hpp"
#include "engine/pipeline.hpp"
#include "engine/sinks.hpp"

namespace linemill {
namespace {

Stats run_on_files(const Job& job, const Control& control) {
  return run_in_processes(
      job, control,
      [&](Runtime& runtime) { return make_line_source(inputs_of(job), job, runtime); },
      [&](Runtime& runtime) { return make_sink(job, runtime); });
}

Stats run_on_memory(const Job& job, std::string_view text, std::string& result,
                    const Control& control) {
  if (job.processes.processors > 0)
    fail_usage("transform() cannot get its result from an IO process");
  // Pages that stay unused cost nothing, and most results are no longer than their input.
  result.reserve(text.size());
  return run_in_processes(
      job, control,
      [&](Runtime& runtime) { return make_line_source({Input::of_memory(text)}, job, runtime); },
      [&](Runtime& runtime) { return make_memory_sink(result, runtime); });
}

}  // namespace

Stats run(const Job& job, const Control& control) {
  if (control.log != nullptr) require_log_apart(job, control.log->target());
  require_side_files_apart(job);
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
