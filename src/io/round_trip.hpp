#pragma once

#include <string>
#include <string_view>

#include "io/converter.hpp"

namespace linemill {

// Whether bytes come back the same when they are converted and converted back. iconv does not say:
// some encodings have two codes for one character, or write a near match for one that they lack.
class RoundTrip {
 public:
  RoundTrip(const std::string& encoding, Converter::Direction first);

  // Takes the next bytes, cut anywhere. False once a difference has shown.
  bool survives(std::string_view bytes, bool at_end);

 private:
  Converter there_;
  Converter back_;
  std::string unconverted_;
  std::string converted_;
  std::string awaited_;  // given, and not yet back
};

}  // namespace linemill
