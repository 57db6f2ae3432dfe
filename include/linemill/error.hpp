#pragma once

#include <stdexcept>
#include <string_view>

namespace linemill {

// The one exception that the library throws for its own failures. what() is a single line that is
// safe to print: control characters from file names or data are escaped.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    failed,       // bad input, a failed system call or an exhausted limit
    usage,        // the request itself is wrong
    cancelled,    // the caller asked for the work to stop
    closed_pipe,  // whoever was reading the output has gone
  };

  explicit Error(std::string_view message, Kind kind = Kind::failed);

  Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace linemill
