#pragma once

// Where the small header has fmt::format, it spares every file a second of compiling.
#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

#include <linemill/error.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace linemill {

// `text` with every control character, C1 included, and Unicode's line breaks written as an escape.
std::string printable(std::string_view text);

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...), Error::Kind::usage);
}

}  // namespace linemill
