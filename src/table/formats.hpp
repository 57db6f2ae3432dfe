#pragma once

#include <linemill/job.hpp>
#include <optional>
#include <string_view>

// Which format a name or a job means.
namespace linemill {

std::string_view name_of(Format format);
std::optional<Format> format_named(std::string_view name);

// By the extension, in any letter case and under .gz or .zst.
std::optional<Format> format_of_path(std::string_view path);

// As far as the options and the names tell: record files are known by their first bytes, and are
// plain here. Throws a usage Error if the inputs differ, or an option does not suit the format.
Format input_format(const Job& job);

}  // namespace linemill
