#pragma once

#include <functional>

#include "engine/pipeline.hpp"
#include "io/staging.hpp"

namespace linemill {

// One run of the worker loop, from a source through a job's steps to a sink.
struct Pass {
  // From the job's inputs to its output.
  static Pass over_files(Job job);

  Job job;
  Course course;
  // Each is called once, in the process that reads or writes, and the source's first.
  std::function<std::unique_ptr<Source>(const Pass&, Runtime&)> make_source;
  std::function<std::unique_ptr<Sink>(const Pass&, Runtime&, Staging*)> make_sink;
  // If set, finds the states that the stages have at the start of the course.
  std::function<std::vector<std::string>()> catch_up;
  std::optional<Kept> kept_rejects;
  bool runs_steps = true;
};

// Runs it in the processes that the job's options ask for.
Stats run_pass(Pass pass, const Control& control);

// For a run that looks at its steps before it runs them. The control's progress is not called.
Job with_lists_read(Job job, const Control& control);

// The control for work that comes before the input is read.
Control without_progress(Control control);

}  // namespace linemill
