#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "steps/key_set.hpp"

namespace linemill {

// Says whether a text holds any of very many literals. Constant once built.
//
// At each position, a Bloom filter that fits in the cache is asked whether a literal starts with
// the bytes there. If one may, a second filter follows the text eight bytes at a time, as a trie
// would, so that literals with a long common start cost no more than others. A KeySet has the last
// word.
class LiteralSet {
 public:
  explicit LiteralSet(Budget& budget) : literals_(budget), starts_(budget), paths_(budget) {}

  // Not empty. Call seal() after the last.
  void add(std::string_view literal) { literals_.insert(literal, KeySet::hash(literal)); }
  void seal();

  // The text is padded.
  bool occurs_in(std::string_view text) const;

 private:
  class Filter {
   public:
    explicit Filter(Budget& budget) : words_(budget) {}
    void make_room(std::size_t count);
    void add(std::uint64_t hash) { words_[hash >> shift_] |= bits_of(hash); }
    bool may_hold(std::uint64_t hash) const {
      return (~words_[hash >> shift_] & bits_of(hash)) == 0;
    }

   private:
    // Looking up three bits costs less than shifting two into place.
    static std::uint64_t bits_of(std::uint64_t hash) { return kBits[hash >> 32 & 0xff]; }
    static const std::array<std::uint64_t, 256> kBits;

    Buffer<std::uint64_t> words_;
    int shift_ = 0;
  };

  void add_path(std::string_view literal);
  bool starts_with_literal(std::string_view text) const;

  KeySet literals_;
  Filter starts_;
  Filter paths_;
  // Each is a pass over the text, and selects the bytes by which its literals' starts are known.
  std::vector<std::uint64_t> start_masks_;
  // For each word of the literals, bit n says that one of them ends after n + 1 of its bytes.
  std::vector<std::uint8_t> ends_;
};

}  // namespace linemill
