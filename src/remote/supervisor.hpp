#pragma once

#include "remote/child_job.hpp"

namespace linemill::remote {

// --processors. This process starts, watches and stops the processors and an IO process, which has
// the source, the sink and the steps that need order.
Stats run_supervised(const Job& job, const Control& control, const Assemble& add_source_and_sink);

}  // namespace linemill::remote
