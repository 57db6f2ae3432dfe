#include "steps/search/literal_set.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/random.hpp"

namespace linemill {
namespace {

constexpr std::size_t kWord = 8;
constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;

std::uint64_t word_at(const char* text) {
  std::uint64_t word = 0;
  std::memcpy(&word, text, kWord);
  return word;
}

// Selects the first `count` bytes of a word, from 1 to 8.
std::uint64_t mask_of(std::size_t count) {
  static_assert(std::endian::native == std::endian::little);
  return ~std::uint64_t{0} >> 8 * (kWord - count);
}

std::uint64_t start_hash(const char* text, std::uint64_t mask) {
  return (word_at(text) & mask) * kMultiplier;
}

// The hash of a path that goes on with the word, or that `ends` after so many of its bytes.
std::uint64_t extended(std::uint64_t path, std::uint64_t word, std::size_t ends = 0) {
  const std::uint64_t mixed =
      (path + ends + (ends == 0 ? word : word & mask_of(ends))) * kMultiplier;
  return (mixed ^ mixed >> 32) * kMultiplier;
}

// Short literals get passes of their own, so that they do not weaken the filter for the others.
std::size_t pass_of(std::size_t size) {
  return size < 4 ? 0 : size < 7 ? 1 : 2;
}

}  // namespace

const std::array<std::uint64_t, 256> LiteralSet::Filter::kBits = [] {
  std::array<std::uint64_t, 256> patterns{};
  std::uint64_t drawn = 0;
  for (std::uint64_t& bits : patterns) {
    while (std::popcount(bits) < 3) bits |= std::uint64_t{1} << nth_random(0, drawn++) % 64;
  }
  return patterns;
}();

void LiteralSet::Filter::make_room(std::size_t count) {
  const std::size_t words = std::bit_ceil(std::max<std::size_t>(count / 4, 2048));
  std::fill_n(words_.reserve(words), words, 0);
  shift_ = 64 - std::countr_zero(words);
}

void LiteralSet::seal() {
  std::array<std::size_t, 3> widths{};
  std::size_t words = 0;
  for (KeySet::Id id = 0; id < literals_.size(); ++id) {
    const std::size_t size = literals_.key(id).size();
    std::size_t& width = widths[pass_of(size)];
    width = std::min(width == 0 ? kWord : width, size);
    words += (size + kWord - 1) / kWord;
  }
  for (const std::size_t width : widths) {
    if (width != 0) start_masks_.push_back(mask_of(width));
  }
  starts_.make_room(literals_.size());
  paths_.make_room(words);
  for (KeySet::Id id = 0; id < literals_.size(); ++id) {
    const std::string_view literal = literals_.key(id);
    starts_.add(start_hash(literal.data(), mask_of(widths[pass_of(literal.size())])));
    add_path(literal);
  }
}

void LiteralSet::add_path(std::string_view literal) {
  const std::size_t last = (literal.size() - 1) / kWord;
  std::uint64_t path = 0;
  for (std::size_t i = 0; i < last; ++i) {
    paths_.add(path = extended(path, word_at(&literal[i * kWord])));
  }
  const std::size_t rest = literal.size() - last * kWord;
  paths_.add(extended(path, word_at(&literal[last * kWord]), rest));
  ends_.resize(std::max(ends_.size(), last + 1));
  ends_[last] |= 1 << (rest - 1);
}

bool LiteralSet::occurs_in(std::string_view text) const {
  for (const std::uint64_t mask : start_masks_) {
    // Without a branch for each position, the filter's loads overlap.
    for (std::size_t first = 0; first < text.size(); first += 16) {
      std::uint32_t found = 0;
#pragma GCC unroll 16
      for (std::size_t i = 16; i-- > 0;) {
        found = 2 * found + (starts_.may_hold(start_hash(text.data() + first + i, mask)) ? 1 : 0);
      }
      for (; found != 0; found &= found - 1) {
        const std::size_t at = first + std::countr_zero(found);
        if (at < text.size() && starts_with_literal(text.substr(at))) return true;
      }
    }
  }
  return false;
}

bool LiteralSet::starts_with_literal(std::string_view text) const {
  std::uint64_t path = 0;
  for (std::size_t i = 0; i < ends_.size() && i * kWord < text.size(); ++i) {
    const std::uint64_t word = word_at(&text[i * kWord]);
    for (unsigned ends = ends_[i]; ends != 0; ends &= ends - 1) {
      const std::size_t rest = std::countr_zero(ends) + 1;
      if (!paths_.may_hold(extended(path, word, rest))) continue;
      const std::string_view start = text.substr(0, i * kWord + rest);
      if (literals_.find(start, KeySet::hash(start))) return true;
    }
    path = extended(path, word);
    if (!paths_.may_hold(path)) break;
  }
  return false;
}

}  // namespace linemill
