#pragma once

#include <functional>
#include <linemill/control.hpp>
#include <linemill/job.hpp>

namespace linemill {

struct EditedFile {
  std::string path;
  std::string real_path;  // where its symbolic links lead
  std::uint64_t size;
};

// The files of an --in-place job, each once. Throws if the job or any of them has to be refused.
std::vector<EditedFile> files_to_edit(const Job& job);

// For a run that is several jobs. The seconds are left alone.
void add_stats(Stats& sum, const Stats& part);

// Runs an --in-place job as one job for each of its files, through `run_one`, which is called from
// several threads at once. What can be refused beforehand is refused before any file is changed.
// After that, one file's failure does not stop the others, and the first in order is thrown.
Stats edit_in_place(const Job& job, const Control& control,
                    const std::function<Stats(const Job&, const Control&)>& run_one);

}  // namespace linemill
