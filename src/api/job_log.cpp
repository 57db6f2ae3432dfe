#include "api/job_log.hpp"

#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "base/error.hpp"

namespace linemill {

Stats logging(const Job& job, const Control& control, const std::function<Stats()>& run) {
  if (control.log == nullptr) return run();
  Log& log = *control.log;
  // The steps' arguments stay out: a pattern may be the very secret that the job removes.
  std::string steps;
  for (const Step& step : job.steps) steps += (steps.empty() ? "" : ", ") + step.name;
  LINEMILL_INFO(log, "started: linemill {}, steps: {}", version(), steps.empty() ? "none" : steps);
  try {
    const Stats stats = run();
    LINEMILL_INFO(log, "done: {} records and {} bytes in, {} records and {} bytes out, {:.3f} s",
                  stats.records_in, stats.bytes_in, stats.records_out, stats.bytes_out,
                  stats.seconds);
    return stats;
  } catch (const Error& error) {
    const bool stopped =
        error.kind() == Error::Kind::cancelled || error.kind() == Error::Kind::closed_pipe;
    LINEMILL_LOG(log, stopped ? LogLevel::warning : LogLevel::error, "{}: {}",
                 stopped ? "stopped" : "failed", error.what());
    throw;
  } catch (const std::exception& error) {
    LINEMILL_ERROR(log, "failed: {}", error.what());
    throw;
  }
}

}  // namespace linemill
