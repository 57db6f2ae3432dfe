#pragma once

#include <cstdint>
#include <limits>
#include <linemill/job.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace linemill {

// The structure of a pattern, or of a part of one. What a class matches is not worked out here:
// that is asked of PCRE2, so that every way of searching agrees with it.
struct Syntax {
  static constexpr std::size_t kUnbounded = std::numeric_limits<std::size_t>::max();

  enum class Kind : std::uint8_t {
    literal,  // the one character in `text`
    set,      // one character, of the class or escape in `text`
    start,
    end,
    word_boundary,
    no_word_boundary,
    other_assertion,  // a lookaround, "\Z", or an anchor under "(?m)"
    backreference,
    sequence,
    either,
    repeat,  // of the one part
    atomic,  // the one part, which gives nothing back
  };

  Kind kind = Kind::sequence;
  std::string_view text{};
  bool caseless = false;
  bool lazy = false;
  std::size_t least = 0;
  std::size_t most = 0;
  std::vector<Syntax> parts{};
};

// Nothing if the pattern uses rare syntax. PCRE2 has accepted it, and it outlives the result.
std::optional<Syntax> syntax_of(std::string_view pattern, const TextOptions& options);

// How many bytes a match can have at most, or kUnbounded.
std::size_t longest_match(const Syntax& syntax, bool bytes);

// Whether a backslash before this byte only takes away its meaning.
constexpr bool is_punctuation(char byte) {
  const char lower = static_cast<char>(byte | 0x20);
  return (byte & 0x80) == 0 && !(byte >= '0' && byte <= '9') && !(lower >= 'a' && lower <= 'z');
}

constexpr bool is_one_of(char byte, std::string_view bytes) {
  return bytes.find(byte) != std::string_view::npos;
}

}  // namespace linemill
