#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace linemill::cli::slurm {

// A separator at the very end starts no further piece.
inline std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

}  // namespace linemill::cli::slurm
