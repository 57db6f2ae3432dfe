#pragma once

#include <functional>
#include <linemill/control.hpp>
#include <linemill/job.hpp>
#include <string>

namespace linemill {

// Throws a usage Error if a Log of this target would write to a file that the job reads, or be
// mixed with or replaced by its output. The file need not exist yet.
void require_log_apart(const Job& job, const std::string& target);

// Calls `run`, and tells the control's log, if it has one, how that began and ended.
Stats logging(const Job& job, const Control& control, const std::function<Stats()>& run);

}  // namespace linemill
