#pragma once

#include <string>

namespace linemill::cli {

std::string help_text();
std::string version_text();

}  // namespace linemill::cli
