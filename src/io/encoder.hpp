#pragma once

#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "io/converter.hpp"
#include "os/file.hpp"

namespace linemill {

// Turns UTF-8 back into the encoding that a file had. It sees the text in order.
class Encoder {
 public:
  // `name` and `eol` serve to say where text cannot be encoded.
  Encoder(const std::string& encoding, bool with_mark, std::string name, char eol);

  // Each piece is whole characters. The result lies in `into`.
  std::string_view encode(os::File::Pieces pieces, bool at_end, Buffer<char>& into);

 private:
  void append(std::string_view text, Buffer<char>& into);
  [[noreturn]] void refuse(std::string_view text, std::size_t at) const;

  Converter converter_;
  const std::string encoding_;
  const std::string name_;
  const char eol_;
  bool owes_mark_;
  std::size_t size_ = 0;
  std::uint64_t lines_before_ = 0;
};

}  // namespace linemill
