#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/budget.hpp"

namespace linemill {

// Why decoding cannot go on. It is reported as "the SUBJECT at byte N PREDICATE".
struct Damage {
  std::string subject;
  std::string predicate;
};

// Undoes one layer of an input, a compression or an encoding, in order. The input is a series of
// members: gzip's members, zstd's frames, or characters.
class Decoder {
 public:
  // Enough for whatever one character becomes.
  static constexpr std::size_t kLeastRoom = 16;

  virtual ~Decoder() = default;

  // Moves `in` past what it used and `out` past what it wrote, also when it throws Damage. It moves
  // neither only if it needs more input or has come to the end of a member. All that precedes the
  // damage is written first, however the input and the room were cut.
  virtual void decode(std::string_view& in, std::span<char>& out) = 0;

  // The input has ended, and decode() has left `rest`. Throws Damage if that is too early.
  virtual void finish(std::string_view rest, std::span<char>& out) = 0;

  virtual bool is_between_members() const { return true; }
};

// What a compressed member says of its own size. Nothing here has been verified.
struct Extent {
  // 0 if it does not say. If this is more than was looked at, look again with that many bytes.
  std::size_t stored = 0;
  std::size_t plain = 0;
};

// A compressed format. Members that give their size can be decoded apart, and so in parallel.
struct Codec {
  std::unique_ptr<Decoder> (*make_decoder)(Budget& budget);
  Extent (*measure)(std::string_view in);
  // Whether `in` was sound members that fill `out` exactly.
  bool (*decode_members)(std::string_view in, std::span<char> out);
};

extern const Codec kGzip;
extern const Codec kZstd;

// Whether `in` starts with one of bgzip's members.
bool is_bgzip(std::string_view in);

// These give UTF-8, in which a byte-order mark stays one.
std::unique_ptr<Decoder> make_utf16_decoder(bool big_endian);
std::unique_ptr<Decoder> make_iconv_decoder(const std::string& encoding);

}  // namespace linemill
