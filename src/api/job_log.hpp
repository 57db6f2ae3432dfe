#pragma once

#include <functional>
#include <linemill/control.hpp>
#include <linemill/job.hpp>
#include <string>

namespace linemill {

// Calls `run`, and tells the control's log, if it has one, how that began and ended.
Stats logging(const Job& job, const Control& control, const std::function<Stats()>& run);

}  // namespace linemill
