#include "table/json_shape.hpp"

#include <algorithm>

#include "table/escapes.hpp"

namespace linemill {
namespace {

constexpr std::size_t kWrong = 0;

// How much of the text is a number, true, false or null.
[[gnu::always_inline]] inline std::size_t word_size(std::string_view text) {
  const char* at = text.data();
  const char* const end = at + text.size();
  const auto digits = [&] {
    const char* const first = at;
    while (at != end && *at >= '0' && *at <= '9') ++at;
    return at != first;
  };
  const auto take = [&](char a, char b) {
    const bool is_there = at != end && (*at == a || *at == b);
    if (is_there) ++at;
    return is_there;
  };
  if (!text.empty() && text[0] > '9') {
    return text.starts_with("true") || text.starts_with("null") ? 4
           : text.starts_with("false")                          ? 5
                                                                : kWrong;
  }
  take('-', '-');
  if (!take('0', '0') && !digits()) return kWrong;
  if (take('.', '.') && !digits()) return kWrong;
  if (take('e', 'E')) {
    take('+', '-');
    if (!digits()) return kWrong;
  }
  return at - text.data();
}

// How much of the text, which starts with a quote, is a string.
[[gnu::always_inline]] inline std::size_t string_size(std::string_view text) {
  bool has_escapes = false;
  for (std::size_t at = 1; at < text.size(); at += 2) {
    at += find_special({text.data() + at, text.size() - at}, '"', '\\');
    if (at == text.size()) break;
    if (text[at] == '"')
      return !has_escapes || has_valid_json_escapes(text.substr(0, at)) ? at + 1 : kWrong;
    if (text[at] != '\\') break;
    has_escapes = true;
  }
  return kWrong;
}

// Both are padded.
[[gnu::always_inline]] inline bool is_same(const char* a, const char* b, std::size_t size) {
  for (std::size_t at = 0;; at += sizeof(Bytes16)) {
    const std::size_t same = first_set(load16(a + at) != load16(b + at));
    if (at + same >= size) return true;
    if (same < sizeof(Bytes16)) return false;
  }
}

}  // namespace

Cell::Kind json_word_kind(std::string_view word) {
  if (word.empty() || word_size(word) != word.size()) return Cell::text;
  return word[0] == 'n' ? Cell::json_null : Cell::json_literal;
}

void JsonShape::learn(std::string_view record, const std::vector<std::string_view>& values) {
  text_.clear();
  sizes_.clear();
  starts_.clear();
  const char* start = record.data();
  const auto add_stretch = [&](const char* end) {
    text_.append(start, end);
    sizes_.push_back(end - start);
    starts_.push_back(start);
  };
  for (const std::string_view value : values) {
    add_stretch(value.data());
    start = value.data() + value.size();
  }
  add_stretch(record.data() + record.size());
  text_.append(sizeof(Bytes16), '\0');
}

JsonShape::Point JsonShape::point_of(const char* at) const {
  const auto stretch = std::upper_bound(starts_.begin(), starts_.end(), at) - 1;
  return {static_cast<std::uint32_t>(stretch - starts_.begin()),
          static_cast<std::uint32_t>(at - *stretch)};
}

bool JsonShape::matches(std::string_view record) {
  const char* expected = text_.data();
  const char** start = starts_.data();
  const std::uint32_t* const last = &sizes_.back();
  for (const std::uint32_t* size = sizes_.data();; expected += *size++) {
    if (*size > record.size() || !is_same(record.data(), expected, *size)) return false;
    *start++ = record.data();
    record.remove_prefix(*size);
    if (size == last) return record.empty();
    const std::size_t value = record.starts_with('"') ? string_size(record) : word_size(record);
    if (value == kWrong) return false;
    record.remove_prefix(value);
  }
}

}  // namespace linemill
