#pragma once

#include <linemill/control.hpp>
#include <string>

namespace linemill::cli {

std::string stats_as_text(const Stats& stats);
std::string stats_as_json(const Stats& stats);

}  // namespace linemill::cli
