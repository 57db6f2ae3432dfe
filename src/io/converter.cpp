#include "io/converter.hpp"

#include <cerrno>
#include <cstdint>

#include "base/error.hpp"

namespace linemill {

Converter::Converter(const std::string& encoding, Direction direction) {
  // Suffixes such as //IGNORE would lose text without a word.
  if (encoding.find('/') == std::string::npos) {
    state_ = direction == Direction::to_utf8 ? iconv_open("UTF-8", encoding.c_str())
                                             : iconv_open(encoding.c_str(), "UTF-8");
    if (reinterpret_cast<std::intptr_t>(state_) != -1) return;
  }
  fail_usage("--encoding '{}': not an encoding that this system knows; see iconv --list", encoding);
}

bool Converter::convert(std::string_view& in, std::span<char>& out) {
  if (in.empty()) return true;
  char* from = const_cast<char*>(in.data());
  char* to = out.data();
  std::size_t left = in.size();
  std::size_t room = out.size();
  const bool stopped = iconv(state_, &from, &left, &to, &room) == static_cast<std::size_t>(-1);
  in = {from, left};
  out = {to, room};
  return !stopped || errno != EILSEQ;
}

void Converter::finish(std::span<char>& out) {
  char* to = out.data();
  std::size_t room = out.size();
  iconv(state_, nullptr, nullptr, &to, &room);
  out = {to, room};
}

}  // namespace linemill
