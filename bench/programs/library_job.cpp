// Jobs that only the library can run, and a plain loop for comparison with `memory`.
// Usage: library_job filter|memory|loop IN OUT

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

std::string search_by_library(std::string_view text) {
  linemill::Job job;
  job.steps = {linemill::step("grep", "the")};
  return linemill::transform(job, text);
}

std::string search_by_loop(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.find("the") != std::string_view::npos) kept += line;
    text.remove_prefix(line.size());
  }
  return kept;
}

std::string load(const char* input) {
  std::string text(std::filesystem::file_size(input), '\0');
  std::ifstream(input).read(text.data(), std::ssize(text));
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const std::string_view job = argv[1];
  if (job == "filter") {
    filter_file(argv[2], argv[3]);
  } else {
    std::ofstream(argv[3]) << (job == "loop" ? search_by_loop : search_by_library)(load(argv[2]));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
