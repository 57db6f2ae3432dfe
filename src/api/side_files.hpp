#pragma once

#include <linemill/job.hpp>
#include <string>

// A file that a job writes besides its output must be none that it reads or writes otherwise. These
// throw a usage Error.
namespace linemill {

void require_log_apart(const Job& job, const std::string& target);
// The file of rejects, and the key file.
void require_side_files_apart(const Job& job);

}  // namespace linemill
