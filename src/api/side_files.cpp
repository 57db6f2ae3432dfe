#include "api/side_files.hpp"

#include "base/error.hpp"
#include "io/destination.hpp"
#include "io/log_target.hpp"
#include "os/paths.hpp"
#include "steps/plan.hpp"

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

bool is_same_file(const std::string& path, const std::string& other) {
  const auto ours = destination_status(path);
  if (!ours) return other != "-" && is_same_name(os::follow_links(path), os::follow_links(other));
  // A terminal or a socket is rightly shared.
  if (S_ISCHR(ours->st_mode) || S_ISSOCK(ours->st_mode)) return false;
  const auto theirs = destination_status(other);
  return theirs && os::same_file(*ours, *theirs);
}

void require_apart(const Job& job, const std::string& path, std::string_view what,
                   std::string_view option) {
  const auto refuse = [&](std::string_view role) {
    fail_usage("{}: {} is also {}; give {} another file", path, what, role, option);
  };
  for (const std::string& file : files_read_by(job)) {
    if (is_same_file(path, file == "-" ? "/dev/stdin" : file)) refuse("an input");
  }
  if (fits_template(os::follow_links(path), job.output) && !os::descriptor_named(path))
    refuse("named like a part");
  // Whoever joined standard error to standard output asked for the mixture.
  if (is_same_file(path, job.output) && !(job.output == "-" && path == "/dev/stderr"))
    refuse("the output");
}

}  // namespace

void require_log_apart(const Job& job, const std::string& target) {
  const auto path = LogTarget::path_of(target);
  if (!path) return;
  require_apart(job, *path, "the log", "--log");
  if (!job.rejects.empty() && *path != "/dev/stderr" && is_same_file(*path, job.rejects)) {
    fail_usage("{}: the log is also the file of rejects; give --log another file", target);
  }
}

void require_side_files_apart(const Job& job) {
  const std::string& key = job.processes.key_file;
  if (!key.empty() && is_same_file(key, job.output))
    fail_usage("{}: the key file is also the output; write to another file", key);
  if (!job.rejects.empty()) require_apart(job, job.rejects, "the file of rejects", "--rejects");
}

}  // namespace linemill
