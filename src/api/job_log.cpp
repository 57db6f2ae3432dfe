#include "api/job_log.hpp"

#include <linemill/linemill.hpp>
#include <linemill/log.hpp>

#include "base/error.hpp"
#include "io/destination.hpp"
#include "io/log_target.hpp"
#include "os/paths.hpp"
#include "steps/table.hpp"

namespace linemill {
namespace {

bool is_same_name(const std::string& a, const std::string& b) {
  if (os::name_of(a) != os::name_of(b)) return false;
  const auto folder_a = os::status_of(os::folder_of(a));
  const auto folder_b = os::status_of(os::folder_of(b));
  return folder_a && folder_b && os::same_file(*folder_a, *folder_b);
}

// Whether `path` is a name that the output, as a template with "{}", could give to a part.
bool fits_template(const std::string& path, std::string output) {
  const std::size_t field = output.rfind("{}");
  if (field == std::string::npos) return false;
  const std::size_t start = path.rfind('/') + 1 + field - (output.rfind('/', field) + 1);
  const std::size_t suffix = output.size() - field - 2;
  if (start + suffix > path.size()) return false;
  return is_same_name(path, output.replace(field, 2, path, start, path.size() - start - suffix));
}

}  // namespace

void require_log_apart(const Job& job, const std::string& target) {
  const auto path = LogTarget::path_of(target);
  if (!path) return;
  const auto log = destination_status(*path);
  // A terminal or a socket is rightly shared.
  if (log && (S_ISCHR(log->st_mode) || S_ISSOCK(log->st_mode))) return;
  const auto is_log = [&](const std::string& other) {
    if (!log) return other != "-" && is_same_name(os::follow_links(*path), os::follow_links(other));
    const auto status = destination_status(other);
    return status && os::same_file(*log, *status);
  };
  for (const std::string& file : files_read_by(job)) {
    if (is_log(file == "-" ? "/dev/stdin" : file)) {
      fail_usage("{}: the log is also an input; give --log another file", target);
    }
  }
  if (fits_template(os::follow_links(*path), job.output) && !os::descriptor_named(*path)) {
    fail_usage("{}: the log is also named like a part; give --log another file", target);
  }
  // Whoever joined standard error to standard output asked for the mixture.
  if (is_log(job.output) && !(job.output == "-" && *path == "/dev/stderr")) {
    fail_usage("{}: the log is also the output; give --log another file", target);
  }
}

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
