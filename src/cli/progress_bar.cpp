#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/numbers.hpp"
#include "io/destination.hpp"
#include "io/log_target.hpp"
#include "os/terminal.hpp"

namespace linemill::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

// Whether the job's data is shown on the terminal, or typed at it.
bool uses_terminal(const Command& command) {
  const Job& job = command.job;
  // With --slurm, the bar has gone by the time that any data comes.
  if (job.in_place || command.slurm > 0) return false;
  const auto terminal = destination_status("/dev/stderr");
  const auto output = destination_status(job.output);
  if (job.output == "/dev/tty" || (terminal && output && os::same_file(*terminal, *output))) {
    return true;
  }
  const auto& inputs = job.inputs;
  const bool reads_stdin = inputs.empty() || std::count(inputs.begin(), inputs.end(), "-") > 0;
  return reads_stdin && os::terminal_width(STDIN_FILENO).has_value();
}

bool logs_to_stderr(const Command& command) {
  return command.log ? LogTarget::path_of(*command.log) == "/dev/stderr"
                     : command.log_level.has_value();
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::uint64_t>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string describe(const Progress& progress, std::size_t columns) {
  const auto read = static_cast<double>(progress.bytes_read);
  const double rate = read / std::max(progress.seconds, 1e-6);
  const std::string figures = fmt::format("{:>10} {:>10}/s", format_size(progress.bytes_read),
                                          format_size(static_cast<std::uint64_t>(rate)));
  if (!progress.bytes_total || progress.bytes_read == 0) {
    return fmt::format("{}  {} so far", figures, clock_time(progress.seconds));
  }
  const auto total = static_cast<double>(*progress.bytes_total);
  std::string text = fmt::format("{:3.0f}% {}  {} left", std::floor(100 * read / total), figures,
                                 clock_time((total - read) / rate));
  if (columns < text.size() + 12) return text;
  const std::size_t width = std::min<std::size_t>(columns - text.size() - 7, 30);
  const auto filled = static_cast<std::size_t>(static_cast<double>(width) * read / total);
  return fmt::format("[{:{}}] {}", std::string(filled, '#'), width, text);
}

}  // namespace

ProgressBar::ProgressBar(const Command& command)
    : on_terminal_(os::terminal_width(STDERR_FILENO).has_value()),
      requested_(command.progress == Command::Bar::on),
      enabled_(requested_ || (command.progress == Command::Bar::automatic && on_terminal_ &&
                              !uses_terminal(command) && !logs_to_stderr(command))) {}

void ProgressBar::draw(const Progress& progress, std::string_view remark) {
  if (!enabled_) return;
  const std::size_t columns = os::terminal_width(STDERR_FILENO).value_or(80);
  const std::string tail = remark.empty() ? "" : fmt::format("  {}", remark);
  const std::string text = describe(progress, columns - std::min(columns, tail.size())) + tail;
  if (on_terminal_) {
    // A line that wraps could not be redrawn.
    std::fputs((kEraseLine + text.substr(0, columns - 1)).c_str(), stderr);
    drawn_ = true;
  } else if (progress.seconds >= next_line_at_) {
    std::fputs((text + '\n').c_str(), stderr);
    next_line_at_ = progress.seconds + 1;
  }
}

void ProgressBar::finish(const Stats& stats) {
  if (!requested_) return clear();
  next_line_at_ = 0;
  draw({stats.bytes_in, stats.bytes_in, stats.seconds});
  if (std::exchange(drawn_, false)) std::fputc('\n', stderr);
}

void ProgressBar::clear() {
  if (std::exchange(drawn_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace linemill::cli
