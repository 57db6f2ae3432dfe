#pragma once

#include <cstddef>
#include <optional>

namespace linemill::os {

// In columns; 80 if the terminal does not say. Empty if the descriptor is no terminal.
std::optional<std::size_t> terminal_width(int descriptor);

// Opens /dev/null on each of descriptors 0 to 2 that is closed, the wrong way round so that using
// it still fails. Otherwise a file of ours would take that number and be mistaken for the stream.
void occupy_standard_descriptors();

}  // namespace linemill::os
