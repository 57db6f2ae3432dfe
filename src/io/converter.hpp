#pragma once

#include <iconv.h>

#include <span>
#include <string>
#include <string_view>

namespace linemill {

// iconv between UTF-8 and another encoding. It keeps state, so it must see the text in order.
class Converter {
 public:
  enum class Direction { to_utf8, from_utf8 };

  // Throws a usage Error if there is no such encoding.
  Converter(const std::string& encoding, Direction direction);
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(state_); }

  // Moves `in` and `out` on by whole characters. False if `in` then starts with one that is invalid
  // or that the target lacks.
  bool convert(std::string_view& in, std::span<char>& out);
  // Writes what is still held back, and returns to the initial shift state.
  void finish(std::span<char>& out);

 private:
  iconv_t state_;
};

}  // namespace linemill
