#include "io/encoder.hpp"

#include <algorithm>

#include "base/characters.hpp"
#include "base/error.hpp"

namespace linemill {
namespace {

// More than any character and its shift sequence take.
constexpr std::size_t kSpare = 32;

}  // namespace

Encoder::Encoder(const std::string& encoding, bool with_mark, std::string name, char eol)
    : converter_(encoding, Converter::Direction::from_utf8),
      encoding_(encoding),
      name_(std::move(name)),
      eol_(eol),
      owes_mark_(with_mark) {}

std::string_view Encoder::encode(os::File::Pieces pieces, bool at_end, Buffer<char>& into) {
  size_ = 0;
  if (std::exchange(owes_mark_, false)) append(kByteOrderMark, into);
  for (const std::string_view piece : pieces) append(piece, into);
  if (at_end) {
    std::span out(into.reserve(size_ + kSpare, size_) + size_, kSpare);
    converter_.finish(out);
    size_ += kSpare - out.size();
  }
  return {into.data(), size_};
}

void Encoder::append(std::string_view text, Buffer<char>& into) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t left = rest.size();
    const std::size_t room = 2 * left + kSpare;
    std::span out(into.reserve(size_ + room, size_) + size_, room);
    if (!converter_.convert(rest, out) || rest.size() == left)
      refuse(text, text.size() - rest.size());
    size_ += room - out.size();
  }
  lines_before_ += std::ranges::count(text, eol_);
}

void Encoder::refuse(std::string_view text, std::size_t at) const {
  const char32_t code = first_character(text.substr(at)).code;
  fail("{}: line {} of the new text has {}, which {} cannot hold", name_,
       lines_before_ + std::ranges::count(text.substr(0, at), eol_) + 1,
       is_surrogate(code) ? "part of a character" : fmt::format("'{}'", character_text(code)),
       encoding_);
}

}  // namespace linemill
