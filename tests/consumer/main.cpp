// Removes the middle third of each line of standard input, and then counts the lines.

#include <linemill/linemill.hpp>
#include <linemill/output.hpp>

int main() {
  linemill::Job job;
  job.steps = {linemill::step("drop", "2of3")};
  const linemill::Stats stats = linemill::run(job);
  linemill::Output out("-");
  out.print("{:03} lines\n", stats.records_out);
  out.close();
}
