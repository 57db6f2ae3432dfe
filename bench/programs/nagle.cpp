// Usage: nagle on|off reader-writer|processors IN OUT [BLOCK_SIZE]
// The main job over loopback TCP. linemill has no option for Nagle's algorithm, so this keeps it on
// by failing the call that turns it off.

#include <linemill/linemill.hpp>

#include "os/call.hpp"

int main(int argc, char** argv) {
  using namespace linemill;
  if (argc < 5) return 2;
  if (std::string_view(argv[1]) == "on") {
    os::fault_hook = [](std::string_view call) { return call == "disable Nagle" ? EPERM : 0; };
  }
  Job job;
  job.steps = {step("drop", "2of3")};
  if (std::string_view(argv[2]) == "processors") {
    job.processes.processors = 1;
  } else {
    job.processes.reader_writer = true;
    job.processes.transport = Transport::tcp;
  }
  job.inputs = {argv[3]};
  job.output = argv[4];
  if (argc > 5) job.block_size = std::stoull(argv[5]);
  run(job);
}
