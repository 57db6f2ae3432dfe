// The middle-third job as a program's own step. Usage: own_step IN OUT

#include <cstdio>
#include <linemill/linemill.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  linemill::Job job;
  job.inputs = {argv[1]};
  job.output = argv[2];
  job.steps = {linemill::rewrite([](std::string_view line, linemill::LineWriter& out) {
    const std::size_t third = line.size() / 3;
    out.append(line.substr(0, third));
    out.append(line.substr(2 * third));
  })};
  linemill::run(job);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
