#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "api/in_place.hpp"
#include "api/job_log.hpp"
#include "api/pass.hpp"
#include "api/resume.hpp"
#include "api/shard.hpp"
#include "api/side_files.hpp"
#include "base/error.hpp"
#include "engine/line_source.hpp"
#include "engine/sinks/memory_sink.hpp"

namespace linemill {
namespace {

Stats run_on_files(const Job& job, const Control& control) {
  return run_pass(Pass::over_files(job), control);
}

Stats run_on_memory(const Job& job, std::string_view text, std::string& result,
                    const Control& control) {
  if (job.processes.processors > 0)
    fail_usage("transform() cannot get its result from an IO process");
  if (job.shard || job.resume) fail_usage("transform() neither resumes nor makes shards");
  // Pages that stay unused cost nothing, and most results are no longer than their input.
  result.reserve(text.size());
  Pass pass;
  pass.job = job;
  pass.make_source = [&](const Pass& own, Runtime& runtime) {
    return make_line_source({Input::of_memory(text)}, job, own.course, runtime);
  };
  pass.make_sink = [&](const Pass&, Runtime& runtime, Staging*) {
    return make_memory_sink(result, runtime);
  };
  return run_pass(std::move(pass), control);
}

}  // namespace

Stats run(const Job& job, const Control& control) {
  if (control.log != nullptr) require_log_apart(job, control.log->target());
  require_side_files_apart(job);
  Stats stats = logging(job, control, [&] {
    if (job.shard) return run_shard(job, control);
    if (job.resume) return run_resumably(job, control);
    return job.in_place ? edit_in_place(job, control, run_on_files) : run_on_files(job, control);
  });
  if (!job.resume) warn_of_checkpoint(job, stats);
  if (!job.shard) stats.rejects_file = job.rejects;
  return stats;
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
