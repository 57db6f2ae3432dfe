#pragma once

#include "cli/options.hpp"

namespace linemill::cli {

// `linemill serve`. It ends by a signal.
void serve(const Command& command);

}  // namespace linemill::cli
