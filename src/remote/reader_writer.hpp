#pragma once

#include "remote/child_job.hpp"

namespace linemill::remote {

// --reader-writer. A child has the stages and the source, and this process has the sink.
Stats run_reader_writer(const Job& job, const Control& control, const Assemble& add_input,
                        const Assemble& add_sink);

}  // namespace linemill::remote
