#pragma once

#include "cli/options.hpp"

namespace linemill::cli {

// Whether `linemill serve` takes the option of this name.
bool is_for_serving(std::string_view option);

// `linemill serve`. It ends by a signal.
void serve(const Command& command);

}  // namespace linemill::cli
