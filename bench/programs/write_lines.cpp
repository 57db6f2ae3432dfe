// Usage: write_lines WAY COUNT PATH
// Writes the numbers below COUNT, one a line, and prints the seconds from opening to closing.
// The PATH "pty" is a new pseudo-terminal, whose other end a child process reads and drops.
#include <fcntl.h>
#include <fmt/os.h>
#include <unistd.h>

#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <linemill/output.hpp>
#include <map>
#include <string>
#include <vector>

namespace {

using Flush = linemill::OutputOptions::Flush;
using Path = const std::string&;

void with_line(Path path, long count, linemill::OutputOptions options) {
  linemill::Output out(path, options);
  for (long i = 0; i < count; ++i) out.line(i);
  out.close();
}

void with_print(Path path, long count) {
  linemill::Output out(path);
  for (long i = 0; i < count; ++i) out.print("{}\n", i);
  out.close();
}

void with_print_spec(Path path, long count) {
  linemill::Output out(path);
  for (long i = 0; i < count; ++i) out.print("{:d}\n", i);
  out.close();
}

void with_fmt(Path path, long count) {
  auto out = fmt::output_file(path);
  for (long i = 0; i < count; ++i) out.print("{}\n", i);
  out.close();
}

void with_to_chars(Path path, long count) {
  std::ofstream out(path);
  std::vector<char> buffer(256 << 10);
  char* at = buffer.data();
  for (long i = 0; i < count; ++i) {
    at = std::to_chars(at, at + 20, i).ptr;
    *at++ = '\n';
    if (at + 21 < buffer.data() + buffer.size()) continue;
    out.write(buffer.data(), at - buffer.data());
    at = buffer.data();
  }
  out.write(buffer.data(), at - buffer.data());
}

void with_fprintf(Path path, long count) {
  std::FILE* out = std::fopen(path.c_str(), "w");
  if (out == nullptr) std::abort();
  for (long i = 0; i < count; ++i) std::fprintf(out, "%ld\n", i);
  std::fclose(out);
}

void with_ofstream(Path path, long count) {
  std::ofstream out(path);
  for (long i = 0; i < count; ++i) out << i << '\n';
}

std::string open_terminal() {
  const int master = posix_openpt(O_RDWR | O_NOCTTY);
  if (master < 0 || unlockpt(master) != 0) std::abort();
  std::string name = ptsname(master);
  // Stays open until the program ends; the reader stops when it is closed.
  const int keeper = open(name.c_str(), O_WRONLY | O_NOCTTY);
  if (fork() != 0) return name;
  close(keeper);
  std::vector<char> dropped(1 << 16);
  while (read(master, dropped.data(), dropped.size()) > 0) {
  }
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Path, long)> ways{
      {"line", [](Path path, long n) { with_line(path, n, {}); }},
      {"background", [](Path path, long n) { with_line(path, n, {.background = true}); }},
      {"each_call", [](Path path, long n) { with_line(path, n, {.flush = Flush::each_call}); }},
      {"when_full", [](Path path, long n) { with_line(path, n, {.flush = Flush::when_full}); }},
      {"print", with_print},
      {"print_spec", with_print_spec},
      {"fmt", with_fmt},
      {"to_chars", with_to_chars},
      {"fprintf", with_fprintf},
      {"ofstream", with_ofstream},
  };
  if (argc != 4 || !ways.contains(argv[1])) return 2;
  const std::string path = argv[3] == std::string("pty") ? open_terminal() : argv[3];
  const auto start = std::chrono::steady_clock::now();
  ways.at(argv[1])(path, std::atol(argv[2]));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%.6f %.1f ns a line\n", taken.count(), taken.count() * 1e9 / std::atof(argv[2]));
}
