// Jobs that only the library can run. Usage: library_job filter|memory IN OUT

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <linemill/linemill.hpp>

namespace {

// Keeps the long lines, by the program's own test.
void filter_file(const char* input, const char* output) {
  linemill::Job job;
  job.inputs = {input};
  job.output = output;
  job.steps = {linemill::filter([](std::string_view line) { return line.size() > 100; })};
  linemill::run(job);
}

// Changes a string to upper case. Loading and saving it count in the time.
void transform_string(const char* input, const char* output) {
  std::string text(std::filesystem::file_size(input), '\0');
  std::ifstream(input).read(text.data(), std::ssize(text));
  linemill::Job job;
  job.steps = {linemill::step("tr", "a-z", "A-Z")};
  std::ofstream(output) << linemill::transform(job, text);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  (std::string_view(argv[1]) == "filter" ? filter_file : transform_string)(argv[2], argv[3]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
