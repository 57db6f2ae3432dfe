#pragma once

#include <linemill/control.hpp>
#include <memory>

#include "cli/options.hpp"

namespace linemill::cli {

// The log that --log and --log-level ask for, or null. One that cannot be written fails here,
// before the job has done anything.
std::shared_ptr<Log> open_log(const Command& command);

// After a job that went well. Throws if the log misses entries.
void finish_log(Log* log);

}  // namespace linemill::cli
