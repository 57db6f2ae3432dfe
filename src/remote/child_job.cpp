#include "remote/child_job.hpp"

#include <linemill/log.hpp>

namespace linemill::remote {

Limits shared_limits(const Job& job) {
  Limits limits = Limits::of(job);
  limits.shares_cpus = true;
  return limits;
}

Stats Outcome::stats() const {
  if (failure) throw failure->error();
  return result;
}

void flush_log(const Control& control) {
  if (control.log != nullptr) control.log->flush();
}

Outcome run_in_child(const Control& control, const std::function<Stats(Control&)>& run) {
  Outcome outcome;
  try {
    Control own = control;
    own.progress = nullptr;
    // The parent's log has a thread, which has not come along.
    std::optional<Log> log;
    if (control.log != nullptr)
      own.log = &log.emplace(control.log->target(), control.log->options());
    outcome.result = run(own);
  } catch (...) {
    outcome.failure = Failure::of(std::current_exception());
  }
  return outcome;
}

}  // namespace linemill::remote
