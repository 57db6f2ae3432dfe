#include "table/json_shape.hpp"

#include <algorithm>

#include "table/json_tokens.hpp"

namespace linemill {
namespace {

// Both are padded.
[[gnu::always_inline]] inline bool is_same(const char* a, const char* b, std::size_t size) {
  for (std::size_t at = 0;; at += sizeof(Bytes16)) {
    const std::size_t same = first_set(load16(a + at) != load16(b + at));
    if (at + same >= size) return true;
    if (same < sizeof(Bytes16)) return false;
  }
}

}  // namespace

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
    const char* const stop = json::past_scalar(record.data(), record.data() + record.size());
    if (stop == nullptr) return false;
    record.remove_prefix(stop - record.data());
  }
}

}  // namespace linemill
