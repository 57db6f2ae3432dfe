#pragma once

#include "cli/options.hpp"

namespace linemill::cli {

// Throws a usage Error.
Command parse_arguments(int argc, char** argv);

}  // namespace linemill::cli
