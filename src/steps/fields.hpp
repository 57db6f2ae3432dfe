#pragma once

#include <linemill/job.hpp>
#include <vector>

namespace linemill {

// Appends the steps that --to, or the output's extension, implies.
void plan_conversion(const Job& job, std::vector<Step>& steps);

bool takes_columns_from_first_record(const Job& job);

}  // namespace linemill
