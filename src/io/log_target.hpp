#pragma once

#include <chrono>
#include <linemill/log.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace linemill {

// Where a Log's entries go, and what stands in front of each. One thread at a time.
class LogTarget {
 public:
  using Time = std::chrono::system_clock::time_point;

  static std::unique_ptr<LogTarget> open(const std::string& target, const LogOptions& options);
  // The file that a target stands for. Syslog has none.
  static std::optional<std::string> path_of(const std::string& target);
  virtual ~LogTarget() = default;

  // `message` holds no control character. An entry may be held back until flush(). When either
  // call throws, whatever was held back is given up.
  virtual void add(Time time, LogLevel level, std::string_view message) = 0;
  virtual void flush() = 0;
};

}  // namespace linemill
