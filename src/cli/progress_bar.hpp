#pragma once

#include <linemill/control.hpp>

#include "cli/options.hpp"

namespace linemill::cli {

// Progress on stderr: one line that is redrawn on a terminal, and a line a second elsewhere.
class ProgressBar {
 public:
  explicit ProgressBar(const Command& command);
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // `remark` follows the figures.
  void draw(const Progress& progress, std::string_view remark = {});
  // Leaves a last line if progress was asked for by name, and nothing otherwise.
  void finish(const Stats& stats);
  // Frees the line for a message.
  void clear();

 private:
  bool on_terminal_;
  bool requested_;
  bool enabled_;
  bool drawn_ = false;
  double next_line_at_ = 0;
};

}  // namespace linemill::cli
