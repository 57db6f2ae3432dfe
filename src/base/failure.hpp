#pragma once

#include <exception>
#include <linemill/encoding.hpp>
#include <linemill/error.hpp>
#include <string>

namespace linemill {

// An exception as a value that can go to another process.
struct Failure {
  static Failure of(const std::exception_ptr& exception);

  Error error() const { return Error(message, kind); }
  // For one from a processor, which cannot cancel a job or close its output.
  Error untrusted_error() const {
    return Error(message, kind == Error::Kind::usage ? kind : Error::Kind::failed);
  }

  Error::Kind kind = Error::Kind::failed;
  std::string message;
};
LINEMILL_RECORD(Failure, kind, message);

}  // namespace linemill
