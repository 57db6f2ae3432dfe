#pragma once

#include <linemill/control.hpp>
#include <string>
#include <string_view>

namespace linemill::cli {

std::string stats_as_text(const Stats& stats);
std::string stats_as_json(const Stats& stats);
// Sets the figures that `json`, which came from stats_as_json(), has.
void read_stats_json(std::string_view json, Stats& stats);

}  // namespace linemill::cli
