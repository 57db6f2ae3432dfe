#pragma once

#include <vector>

#include "io/reader.hpp"
#include "steps/kinds.hpp"

// From a job as it was written to the steps that run.
namespace linemill {

bool reads_fields(const Job& job);

// Reads each FILE argument into its step's `list`, unless it is there.
void read_lists(std::vector<Step>& steps, const Job& job, const ReadContext& context);

// The job's steps as they will run, with those that its options imply. Each FILE argument has
// been read into its step's `list` and each seed is fixed, so that a stage needs nothing else.
std::vector<Step> planned_steps(const Job& job, const ReadContext& context);

bool takes_columns_from_first_record(const Job& job);

// The inputs, and the arguments of steps that their help calls FILE.
std::vector<std::string> files_read_by(const Job& job);
// Of those that exist.
std::vector<os::Status> statuses_of_files_read_by(const Job& job);

}  // namespace linemill
