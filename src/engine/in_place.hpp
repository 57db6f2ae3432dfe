#pragma once

#include <functional>
#include <linemill/control.hpp>
#include <linemill/job.hpp>

namespace linemill {

// Runs an --in-place job as one job for each of its files, through `run_one`, which is called from
// several threads at once. What can be refused beforehand is refused before any file is changed.
// After that, one file's failure does not stop the others, and the first in order is thrown.
Stats edit_in_place(const Job& job, const Control& control,
                    const std::function<Stats(const Job&, const Control&)>& run_one);

}  // namespace linemill
